import type { Runtime, Store, Thread, ThreadMessage, ThreadSummary } from "@graph/runtime";
import { storedNamespace } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { mediaIn } from "@graph/spec/plan";
import { answerOf, type RunStart } from "../chat/turn.ts";
import { type ChatTurn, type PrunedTurn, Turns } from "../chat/turns.ts";
import type { ThreadList, ThreadTurn, TurnList } from "../routes/types.ts";
import type { History } from "./history.ts";

const LONGEST_PREVIEW = 100;
/** Each costs a replay. */
const MOST_TURNS_SAID = 100;

interface Reading {
  runtime: Runtime;
  store: Store;
  history: History;
  /** A server with a mock script has only mock threads. */
  isMocked: boolean;
}

type Options = { namespace?: string; mock?: boolean };
type Paging = { limit?: number; cursor?: string };

const badCursor = (): GraphError =>
  new GraphError("invalid-request", 'A cursor is the "next" of an earlier page.');

const cursorOf = ({ updatedAt, id }: ThreadSummary): string =>
  `${updatedAt}.${Buffer.from(id).toString("base64url")}`;

function placeOf(cursor: string): Pick<ThreadSummary, "id" | "updatedAt"> {
  const [, time, id = ""] = /^(\d{1,16})\.([\w-]+)$/.exec(cursor) ?? [];
  if (!time) throw badCursor();
  return { updatedAt: Number(time), id: Buffer.from(id, "base64url").toString() };
}

function textOf(content: Json | undefined): string {
  if (typeof content === "string") return content;
  if (isList(content)) return content.map(textOf).filter(Boolean).join("\n\n");
  return isObject(content) && typeof content.text === "string" ? content.text : "";
}

/** What the user said, wherever a chat has put it in a run's input. */
function messageIn({ input, files = [] }: Pick<RunStart, "input" | "files">): string {
  const last = isList(input.messages) ? input.messages.at(-1) : undefined;
  const candidates = [isObject(last) ? textOf(last.content) : undefined, input.message, input.question];
  const text = [...candidates, ...Object.values(input)].find(
    (each) => typeof each === "string" && each !== "",
  );
  const names = files.map(({ filename, mediaType = "file" }) => `[${filename ?? mediaType}]`);
  names.push(...mediaIn(input).map(({ name }) => `[${name}]`));
  return [text, ...names].filter(Boolean).join("\n") || JSON.stringify(input);
}

function filesIn(output: Json | undefined): Pick<ThreadTurn, "media"> {
  const media = mediaIn(output);
  return media.length > 0 ? { media } : {};
}

/** A history as turns, for those of which nothing else is left. */
function turnsIn(messages: readonly ThreadMessage[]): ThreadTurn[] {
  const turns: ThreadTurn[] = [];
  for (const { role, content, status } of messages) {
    if (role === "user") turns.push({ message: textOf(content), answer: "" });
    const turn = turns.at(-1);
    if (turn && !["user", "system", "tool"].includes(role))
      Object.assign(turn, { status, answer: status ? undefined : textOf(content) });
  }
  return turns;
}

const isHistory = (value: Json | undefined): boolean =>
  isList(value) && value.some((item) => isObject(item) && "role" in item && "content" in item);

/** Histories have the prompts that models were sent. */
export const withoutHistories = (state: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(state).filter(([, value]) => !isHistory(value)));

/** Reads threads for people. */
export class ThreadPages {
  readonly #reading: Reading;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  async page({ cursor, limit = 50, ...query }: Options & Paging & { graph?: string }): Promise<ThreadList> {
    const after = cursor === undefined ? undefined : placeOf(cursor);
    const found = await this.#reading.runtime.threads.list({ ...query, after, limit: limit + 1 });
    const rows = found.slice(0, limit).map(async (thread) => ({
      ...thread,
      // One run that cannot be read, or has just been pruned, must not hide the other threads.
      preview: await this.#previewOf(thread, query).catch(() => undefined),
    }));
    const last = found.length > limit ? found[limit - 1] : undefined;
    return { threads: await Promise.all(rows), next: last ? cursorOf(last) : null };
  }

  /** The last turns, or those before `cursor`, oldest first. */
  async turns(id: string, { cursor, limit = 50, ...options }: Options & Paging): Promise<TurnList> {
    const thread = await this.#reading.runtime.threads.get(id, options);
    const all = [
      // Release 0.1.0 did not store a turn's run, and pruning takes the oldest first.
      ...turnsIn(thread.messages.filter(({ run }) => run === undefined)),
      ...(await this.#turnsOf(thread, options).standing()),
    ];
    if (cursor !== undefined && !/^\d{1,15}$/.test(cursor)) throw badCursor();
    const end = Math.min(Number(cursor ?? all.length), all.length);
    const start = Math.max(end - limit, 0);
    const turns: ThreadTurn[] = [];
    for (const each of all.slice(start, end))
      turns.push(...("message" in each ? [each] : await this.#shown(each, thread.messages)));
    return { turns, next: start > 0 ? String(start) : null };
  }

  /** The thread with its last turns in place of its histories, which have prompts and what guards have blocked. */
  async asSaid(id: string, options: Options): Promise<Thread> {
    const thread = await this.#reading.runtime.threads.get(id, options);
    const { turns } = await this.turns(id, { ...options, limit: MOST_TURNS_SAID });
    const ids = new Map(thread.messages.map((message) => [`${message.run} ${message.role}`, message.id]));
    const messages = turns.flatMap(({ run, message, answer }, at) => {
      const said = (role: string, content: string): ThreadMessage => ({
        id: ids.get(`${run ?? at} ${role}`) ?? `${run ?? at}${role === "user" ? "" : ":answer"}`,
        role,
        content,
        ...(run !== undefined && { run }),
      });
      return [said("user", message), ...(answer === undefined ? [] : [said("assistant", answer)])];
    });
    return { ...thread, messages, state: withoutHistories(thread.state) };
  }

  #filterFor({ id, namespace }: ThreadSummary, { mock }: Options): Parameters<Runtime["list"]>[0] {
    return { thread: id, namespace, mode: mock || this.#reading.isMocked ? "mock" : "real" };
  }

  async #previewOf(thread: ThreadSummary, options: Options): Promise<string | undefined> {
    const { runtime, history } = this.#reading;
    const [run] = await runtime.list({ ...this.#filterFor(thread, options), limit: 1 });
    const said = run ? await history.start(run.id) : await this.#lastSaid(thread, options);
    if (!said) return undefined;
    const start = messageIn(said).slice(0, 2 * LONGEST_PREVIEW);
    return [...start].slice(0, LONGEST_PREVIEW).join("");
  }

  #turnsOf({ id, namespace }: ThreadSummary, { mock }: Options): Turns {
    const { store, isMocked } = this.#reading;
    return new Turns(store, { namespace: storedNamespace(namespace, mock || isMocked), thread: id });
  }

  async #lastSaid(thread: ThreadSummary, options: Options): ReturnType<PrunedTurn["said"]> {
    const last = (await this.#turnsOf(thread, options).standing()).at(-1);
    return last?.status === "pruned" ? last.said() : undefined;
  }

  async #shown(turn: ChatTurn, messages: readonly ThreadMessage[]): Promise<ThreadTurn[]> {
    const { history } = this.#reading;
    const { id } = turn;
    if (turn.status !== "pruned") {
      const { answer, status, graph, path, mode, output } = await history.run(id);
      return [
        {
          run: id,
          message: messageIn(await history.start(id)),
          answer,
          status,
          graph,
          path,
          mode,
          ...filesIn(output),
        },
      ];
    }
    const said = await turn.said();
    if (!said) return turnsIn(messages.filter(({ run }) => run === id));
    const { status, output } = said;
    return [
      {
        message: messageIn(said),
        status,
        answer: output === undefined ? undefined : answerOf(output),
        ...filesIn(output),
      },
    ];
  }
}
