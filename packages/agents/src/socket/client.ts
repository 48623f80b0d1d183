import { once } from "node:events";
import { lstatSync, mkdirSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import type { Wait } from "@graph/runtime";
import { linesIn } from "@graph/runtime/internal";
import { type ErrorInfo, GraphError, messageOf } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";

// For programs that talk to a running leader. It loads none of the leader's code.

export interface Step {
  role: "system" | "user" | "assistant";
  content: string;
  /** Paths, or `data:` URLs. */
  media?: string[];
}

export type ChatEvent =
  | { type: "start"; run: string }
  | { type: "text"; text: string }
  | ({ type: "wait"; run: string } & Pick<Wait, "id" | "prompt" | "choices" | "tool" | "args">);

export interface ChatReply {
  text: string;
  run: string;
  inputTokens: number;
  outputTokens: number;
  /** The answer was cut off at `max_len`. */
  isCut: boolean;
  /** In a session: the paths of its speech, pictures and other files, which stay until the session is reset. */
  media?: string[];
  /** Why some of those are missing. */
  problem?: string;
}

export interface SourceStatus {
  name: string;
  /** One that is `waiting` listens for a sender. One that has `failed` is tried again. */
  state: "opening" | "waiting" | "open" | "ended" | "failed";
  problem?: string;
  /** What was left unanswered because the agent had fallen behind, since it started. */
  dropped: { utterances: number; frames: number };
}

export interface AgentStatus {
  name: string;
  /** Set if the colony spans machines. */
  host?: string;
  /** Nothing else is known of one that is `unreachable`. */
  state: "idle" | "working" | "waiting" | "failed" | "unreachable";
  /** How many input files wait for an answer. */
  pending: number;
  /** The input files that have failed, and wait to be tried again. */
  setAside: { path: string; problem: string; run?: string }[];
  run?: string;
  waiting: Wait[];
  /** Its open chats. */
  chats: { run: string; waiting: Wait[] }[];
  /** Set if it has any. */
  sources?: SourceStatus[];
  /** Set if speech and pictures take much room in its folders. */
  notices?: string[];
  /** Why its last turn failed, or was not taken. */
  problem?: string;
}

export interface HostStatus {
  name: string;
  state: "up" | "unreachable";
  /** How many files the hosts that are up have for it. */
  undelivered: number;
  problems: string[];
}

export interface LeaderStatus {
  pid: number;
  config: string;
  agents: AgentStatus[];
  /** If the colony spans machines: which host this leader is, and all of them. */
  host?: string;
  hosts?: HostStatus[];
  /** Where `api-http` keeps its token, if it is given none. */
  tokenFile?: string;
}

/** What `sockaddr_un` holds on macOS, which has the least room. */
const LONGEST_PATH_BYTES = 103;

/** In a folder that only this user can enter: whoever can connect can have the leader run anything. */
export function socketPath(): string {
  const { uid } = userInfo();
  const { XDG_RUNTIME_DIR: given } = process.env;
  const folder = given ? join(given, "graph-agents") : join(tmpdir(), `graph-agents-${uid}`);
  const path = join(folder, "leader.sock");
  const refuse = (problem: string): GraphError =>
    new GraphError(
      "socket-unavailable",
      `The leader's socket cannot be in ${folder}: ${problem}. Set XDG_RUNTIME_DIR to a private folder.`,
    );
  if (Buffer.byteLength(path) > LONGEST_PATH_BYTES) throw refuse("the path is too long");
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw refuse(messageOf(error));
  }
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== uid || stats.mode & 0o077)
    throw refuse("other users can reach it");
  return path;
}

/**
 * Sends one command, with no retry. Yields its events and returns its result, or throws its error. Leaving the loop
 * early stops a chat.
 */
export async function* converse<Result>(
  socket: string,
  command: Json | object,
  signal?: AbortSignal,
): AsyncGenerator<ChatEvent, Result> {
  const connection = connect({ path: socket });
  const hangUp = (): void => void connection.end();
  try {
    await once(connection, "connect").catch(() =>
      Promise.reject(new GraphError("no-leader", "No leader is present.")),
    );
    connection.write(`${JSON.stringify({ Stream: command })}\n`);
    if (signal?.aborted) hangUp();
    signal?.addEventListener("abort", hangUp);
    for await (const line of linesIn(connection)) {
      const said: { event?: ChatEvent; result?: Result; error?: ErrorInfo } = JSON.parse(line);
      if (said.error) throw new GraphError(said.error.code, said.error.message);
      if (said.event) yield said.event;
      else return said.result as Result;
    }
    throw new GraphError("closed", "The leader ended before it had answered.");
  } catch (error) {
    throw GraphError.is(error)
      ? error
      : new GraphError("closed", `The leader's answer broke off: ${messageOf(error)}`);
  } finally {
    signal?.removeEventListener("abort", hangUp);
    connection.destroy();
  }
}

export async function ask<Result>(
  socket: string,
  command: Json | object,
  onEvent?: (event: ChatEvent) => void,
  signal?: AbortSignal,
): Promise<Result> {
  const events = converse<Result>(socket, command, signal);
  for (;;) {
    const { done, value } = await events.next();
    if (done) return value;
    onEvent?.(value);
  }
}
