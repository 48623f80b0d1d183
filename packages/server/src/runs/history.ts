import { isAbsolute } from "node:path";
import type { JournalEvent, RunFilter, RunResult, RunSummary, Runtime, Store, Wait } from "@graph/runtime";
import { storeErrors } from "@graph/runtime";
import { restoreEvents, summaryOf } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import { answerOf } from "../chat/turn.ts";
import type { Folder } from "../folder/folder.ts";

type Start = Extract<JournalEvent, { event: "run_start" }>;

interface Origin {
  /** Of the graph's file, if that is in the folder. */
  path?: string;
  mode: "real" | "mock" | "dry";
  forkOf?: string;
}

export type RunRow = RunSummary & Origin;
export type Run = RunResult & RunRow & { input: JsonObject; vars?: JsonObject; answer?: string };
export type OpenWait = Wait & { run: string; graph: string; path?: string; since: number };

export interface RunQuery extends RunFilter {
  path?: string;
  cursor?: string;
}

/** One request looks at no more runs than this. A page may then be short, and its `next` goes on from there. */
const MOST_SCANNED = 1000;

const cursorOf = ({ createdAt, id }: RunSummary): string =>
  `${createdAt}.${Buffer.from(id).toString("base64url")}`;

/** Reads the store for people: runs, and what waits in them. */
export class History {
  readonly #runtime: Runtime;
  readonly #store: Store;
  readonly #folder: Folder;
  /** A run's start never changes, and to read it is to read the whole journal. */
  readonly #origins = new Map<string, Origin>();

  constructor(runtime: Runtime, store: Store, folder: Folder) {
    this.#runtime = runtime;
    this.#store = store;
    this.#folder = folder;
  }

  async summary(id: string): Promise<RunSummary> {
    const stored = await this.#store.get(id);
    if (!stored) throw storeErrors.unknownRun(id);
    return summaryOf(stored);
  }

  /** `known` spares a replay. */
  async run(id: string, { upTo, known }: { upTo?: number; known?: RunResult } = {}): Promise<Run> {
    const result = known ?? (await this.#runtime.get(id, { upTo }));
    const { wakeAt: _now, ...summary } = await this.summary(id);
    const start = await this.#start(id);
    const answer = result.ok ? answerOf(result.output) : undefined;
    return { ...summary, ...this.#originOf(start), input: start.input, vars: start.vars, ...result, answer };
  }

  async page({
    path,
    cursor,
    limit = 50,
    ...filter
  }: RunQuery): Promise<{ runs: RunRow[]; next: string | null }> {
    const ahead = await this.#after(cursor, filter, (path === undefined ? limit : MOST_SCANNED) + 1);
    const runs: RunRow[] = [];
    for (const [index, summary] of ahead.entries()) {
      if (runs.length === limit || index === MOST_SCANNED)
        return { runs, next: cursorOf(ahead[index - 1] as RunSummary) };
      const row = await this.#row(summary);
      if (row && (path === undefined || row.path === path)) runs.push(row);
    }
    return { runs, next: null };
  }

  async waits(query: Parameters<Runtime["waits"]>[0]): Promise<{ waits: OpenWait[]; next: string | null }> {
    const { waits, next } = await this.#runtime.waits(query);
    const paths = new Map<string, string | undefined>();
    for (const run of new Set(waits.map((wait) => wait.run))) {
      const [start] = await this.#store.events(run, 0, 1);
      paths.set(run, start && this.#originOf(start as Start).path);
    }
    return { waits: waits.map((wait) => ({ ...wait, path: paths.get(wait.run) })), next };
  }

  /** At least `count` runs that follow the cursor's, or all that do. A store lists only from the newest. */
  async #after(cursor: string | undefined, filter: RunFilter, count: number): Promise<RunSummary[]> {
    if (cursor === undefined) return this.#runtime.list({ ...filter, limit: count });
    const [, time] = /^(\d+)\.[\w-]+$/.exec(cursor) ?? [];
    if (!time) throw new GraphError("invalid-request", 'A cursor is the "next" of an earlier page.');
    for (let limit = 4 * count; ; limit *= 4) {
      const listed = await this.#runtime.list({ ...filter, limit });
      const index = listed.findIndex((run) => cursorOf(run) === cursor);
      const rest =
        index >= 0 ? listed.slice(index + 1) : listed.filter(({ createdAt }) => createdAt < Number(time));
      if (rest.length >= count || listed.length < limit) return rest;
    }
  }

  /** Undefined if it has just been pruned. */
  async #row(summary: RunSummary): Promise<RunRow | undefined> {
    const key = cursorOf(summary);
    let origin = this.#origins.get(key);
    if (!origin) {
      const [start] = await this.#store.events(summary.id);
      if (!start) return undefined;
      origin = this.#originOf(start as Start);
      if (this.#origins.size >= 2 * MOST_SCANNED) this.#origins.clear();
      this.#origins.set(key, origin);
    }
    return { ...summary, ...origin };
  }

  async #start(id: string): Promise<Start> {
    const [start] = await restoreEvents(this.#store, id, await this.#store.events(id, 0, 1));
    if (!start) throw storeErrors.unknownRun(id);
    return start as Start;
  }

  #originOf({ file, dryRun, mock, forkOf }: Start): Origin {
    const path = file === undefined ? undefined : this.#folder.relative(file);
    return {
      path: path?.startsWith("../") || isAbsolute(path ?? "") ? undefined : path,
      mode: dryRun ? "dry" : mock ? "mock" : "real",
      forkOf,
    };
  }
}
