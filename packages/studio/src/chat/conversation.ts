import type { Media } from "@graph/runtime";
import type { Run } from "@graph/server/internal";
import { ApiError, api, runUrl } from "../api/client.ts";
import { newId } from "../api/once.ts";
import { keep, readKept } from "../ui/kept.ts";
import { createSetting } from "../ui/store.ts";

export interface Turn {
  message: string;
  /** Absent if it has been pruned, and only the thread's history is left of the turn. */
  run?: string;
  /** What took it, as its run says: a graph's file, or a built-in loop. */
  graph?: string;
  mode?: Run["mode"];
  /** The nodes whose text is sure to be the answer. No other is shown. */
  speakers?: string[];
  answer?: string;
  /** The files in its output. */
  media?: Media[];
  /** How it ended, for a turn without a run. */
  status?: Run["status"];
}

/** A message, with the id that its run is to have. */
type Sent = { message: string; run: string };

interface Conversation {
  thread?: string;
  /** Of an old chat: the graph that goes on answering in it, whichever is active. */
  graphId?: string;
  turns: Turn[];
  /** The server's cursor for the turns before these. */
  earlier?: string;
  /** No response to it has come, so it may or may not have a run. */
  unconfirmed?: Sent;
}

/** The key under which the message that is being written is kept. */
export const UNSENT = "message";

/** The most that the server takes of a message, and of an earlier one. */
const LONGEST = 10_000;
const LONGEST_EARLIER = 50_000;

const stored = createSetting("chat", "sessionStorage");
const parse = (text: string): Conversation => (text ? JSON.parse(text) : { turns: [] });

function change(edit: (conversation: Conversation) => Partial<Conversation>): void {
  const now = parse(stored.get());
  stored.set(JSON.stringify({ ...now, ...edit(now) }));
}

export const useChat = (): Conversation => parse(stored.use());
export const currentChat = (): Conversation => parse(stored.get());

type Page = Pick<Conversation, "turns" | "earlier" | "graphId">;

export function showThread(thread: string, { turns, earlier, graphId }: Page): void {
  // The server does not say again whose text may be shown as it comes.
  const speakers = new Map(currentChat().turns.map((turn) => [turn.run, turn.speakers]));
  const known = turns.map((turn) => ({ ...turn, speakers: speakers.get(turn.run) }));
  stored.set(JSON.stringify({ thread, turns: known, earlier, graphId }));
}

export function showEarlier(page: Page): void {
  change(({ turns }) => ({ turns: [...page.turns, ...turns], earlier: page.earlier }));
}

/** The open chat goes on with whatever is active. */
export const followActive = (): void => change(() => ({ graphId: undefined }));

export const startAgain = (): void => stored.set("");

function confirm({ message }: Sent, { id, path, graph, mode, speakers }: Run & Pick<Turn, "speakers">): void {
  if (parse(stored.get()).unconfirmed?.run !== id) return;
  const turn = { message, run: id, graph: path ?? graph, mode, speakers };
  change(({ turns }) => ({ turns: [...turns, turn], unconfirmed: undefined }));
  if (readKept(UNSENT) === message) keep(UNSENT, undefined);
}

/** Takes a message whose response was lost into the conversation, if it did start a run. Gives that message. */
export async function recover(): Promise<string | undefined> {
  const { unconfirmed } = parse(stored.get());
  if (!unconfirmed) return undefined;
  try {
    confirm(unconfirmed, await api<Run>("GET", runUrl(unconfirmed.run)));
    return unconfirmed.message;
  } catch (error) {
    if (error instanceof ApiError && error.body.code === "unknown-run") return undefined;
    throw error;
  }
}

export async function say(message: string): Promise<void> {
  const { length } = [...message];
  if (length > LONGEST)
    throw new Error(
      `A message may have ${LONGEST.toLocaleString("en")} characters, and this has ${length.toLocaleString("en")}. Shorten it.`,
    );
  if ((await recover()) === message) return;
  const { turns, graphId, thread = `studio-${newId()}`, unconfirmed } = parse(stored.get());
  // The earlier request may still be on its way.
  const sent = unconfirmed?.message === message ? unconfirmed : { message, run: newId() };
  change(() => ({ thread, unconfirmed: sent }));
  const conversation = turns.flatMap((turn) =>
    turn.message && turn.answer
      ? [
          { role: "user", content: turn.message.slice(0, LONGEST_EARLIER) },
          { role: "agent", content: turn.answer.slice(0, LONGEST_EARLIER) },
        ]
      : [],
  );
  confirm(
    sent,
    await api("POST", "api/chat", {
      message,
      conversation,
      thread,
      graph_id: graphId,
      run_id: sent.run,
      wait: false,
    }),
  );
}

export function keepAnswer(run: string, answer: string, media: Media[]): void {
  change(({ turns }) => ({
    turns: turns.map((turn) => (turn.run === run ? { ...turn, answer, media } : turn)),
  }));
}
