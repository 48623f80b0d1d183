import type { Runtime, Store, StoredRun, ThreadMessage, ThreadSummary } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import type { ThreadList, ThreadTurn, TurnList } from "../routes/types.ts";
import type { History } from "./history.ts";

const LONGEST_PREVIEW = 100;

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
function messageIn(input: JsonObject): string {
  const last = isList(input.messages) ? input.messages.at(-1) : undefined;
  const candidates = [isObject(last) ? textOf(last.content) : undefined, input.message, input.question];
  const text = [...candidates, ...Object.values(input)].find(
    (each) => typeof each === "string" && each !== "",
  );
  return (text as string | undefined) ?? JSON.stringify(input);
}

/** A history as turns, for those whose runs have been pruned. */
function turnsIn(messages: readonly ThreadMessage[]): ThreadTurn[] {
  const turns: ThreadTurn[] = [];
  for (const { role, content, status } of messages) {
    if (role === "user") turns.push({ message: textOf(content), answer: "" });
    const turn = turns.at(-1);
    if (turn && role !== "user" && role !== "system" && role !== "tool" && !status)
      turn.answer = textOf(content);
  }
  return turns;
}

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
    const runs = await this.#runsOf(thread, options);
    const kept = new Set(runs.map((run) => run.id));
    // A thread of release 0.1.0 does not say which run added a message, but its runs are pruned from the oldest on.
    const unnamed = turnsIn(thread.messages.filter(({ run }) => run === undefined));
    const named = new Set(thread.messages.map(({ run }) => run));
    const firstNamed = runs.findIndex((run) => named.has(run.id));
    const covered = runs
      .slice(0, firstNamed < 0 ? undefined : firstNamed)
      .filter(({ status }) => status === "ok");
    const all = [
      ...unnamed.slice(0, Math.max(unnamed.length - covered.length, 0)),
      ...turnsIn(thread.messages.filter(({ run }) => run !== undefined && !kept.has(run))),
      ...runs,
    ];
    if (cursor !== undefined && !/^\d{1,15}$/.test(cursor)) throw badCursor();
    const end = Math.min(Number(cursor ?? all.length), all.length);
    const start = Math.max(end - limit, 0);
    const turns: ThreadTurn[] = [];
    for (const each of all.slice(start, end))
      turns.push("message" in each ? each : await this.#turnOf(each.id));
    return { turns, next: start > 0 ? String(start) : null };
  }

  #filterFor({ id, namespace }: ThreadSummary, { mock }: Options): Parameters<Runtime["list"]>[0] {
    return { thread: id, namespace, mode: mock || this.#reading.isMocked ? "mock" : "real" };
  }

  async #previewOf(thread: ThreadSummary, options: Options): Promise<string | undefined> {
    const { runtime, history } = this.#reading;
    const [run] = await runtime.list({ ...this.#filterFor(thread, options), limit: 1 });
    if (!run) return undefined;
    const start = messageIn(await history.input(run.id)).slice(0, 2 * LONGEST_PREVIEW);
    return [...start].slice(0, LONGEST_PREVIEW).join("");
  }

  /** Oldest first, less those that a rewind has taken back. */
  async #runsOf(thread: ThreadSummary, options: Options): Promise<StoredRun[]> {
    const { runtime, store } = this.#reading;
    const [latest] = await runtime.list({ ...this.#filterFor(thread, options), limit: 1 });
    const { namespace } = (latest && (await store.get(latest.id))) ?? {};
    if (namespace === undefined) return [];
    const runs = await store.list({ namespace, thread: thread.id });
    const turns = await store.thread(namespace, thread.id);
    const standing = new Set([turns.length]);
    for (let at = turns.length - 1; at >= 0; at = (turns[at]?.rewindsTo ?? at) - 1)
      if (turns[at]?.rewindsTo === undefined) standing.add(at);
    return runs.filter(({ threadLength }) => standing.has(threadLength)).reverse();
  }

  async #turnOf(id: string): Promise<ThreadTurn> {
    const { input, answer, status, graph, path, mode } = await this.#reading.history.run(id);
    return { run: id, message: messageIn(input), answer, status, graph, path, mode };
  }
}
