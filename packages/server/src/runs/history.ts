import { isAbsolute } from "node:path";
import {
  type RunFilter,
  type RunResult,
  type RunSummary,
  type Runtime,
  type Store,
  storeErrors,
} from "@graph/runtime";
import { restoreEvents, summaryOf } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import { answerOf, type RunStart } from "../chat/turn.ts";
import type { Folder } from "../folder/folder.ts";
import { type Question, Questions } from "./questions.ts";
import { shownVars } from "./shown-vars.ts";

const LONGEST_IN_LIST = 200;

/** `path` is that of the graph's file, if that is in the folder. */
export type RunRow = Omit<RunSummary, "file"> & { path?: string; shownVars?: Record<string, string> };
export type Run = RunResult & RunRow & { input: JsonObject; vars?: JsonObject; answer?: string };
export type OpenWait = Question & Pick<RunRow, "graph" | "path" | "mode"> & { run: string };

type Asked = Pick<RunRow, "path" | "mode"> & { questions: Map<string, Question> };

export interface RunQuery extends RunFilter {
  path?: string;
  cursor?: string;
}

const cursorOf = ({ createdAt, id }: RunSummary): string =>
  `${createdAt}.${Buffer.from(id).toString("base64url")}`;

function placeOf(cursor: string): Pick<RunSummary, "id" | "createdAt"> {
  const [, time, id = ""] = /^(\d{1,16})\.([\w-]+)$/.exec(cursor) ?? [];
  if (!time) throw new GraphError("invalid-request", 'A cursor is the "next" of an earlier page.');
  return { createdAt: Number(time), id: Buffer.from(id, "base64url").toString() };
}

/** Reads the store for people: runs, and what waits in them. */
export class History {
  readonly #runtime: Runtime;
  readonly #store: Store;
  readonly #folder: Folder;
  readonly #questions: Questions;

  constructor(runtime: Runtime, store: Store, folder: Folder) {
    this.#runtime = runtime;
    this.#store = store;
    this.#folder = folder;
    this.#questions = new Questions(runtime);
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
    const { input, vars } = await this.start(id);
    const answer = result.ok ? answerOf(result.output) : undefined;
    return { ...this.#rowOf(summary), input, vars, shownVars: shownVars(vars), ...result, answer };
  }

  async page({
    path,
    cursor,
    limit = 50,
    ...filter
  }: RunQuery): Promise<{ runs: RunRow[]; next: string | null }> {
    const after = cursor === undefined ? undefined : await this.#within(filter.namespace, placeOf(cursor));
    const file = path === undefined ? undefined : this.#folder.absolute(path);
    if (this.#pathOf(file) !== path) return { runs: [], next: null };
    const runs = await this.#runtime.list({ ...filter, file, after, limit: limit + 1 });
    const last = runs.length > limit ? runs[limit - 1] : undefined;
    const rows = runs.slice(0, limit).map(async (run) => {
      // One run that cannot be read, or has just been pruned, must not hide the others.
      const vars = await this.#varsOf(run.id).catch(() => undefined);
      return { ...this.#rowOf(run), shownVars: shownVars(vars, LONGEST_IN_LIST) };
    });
    return { runs: await Promise.all(rows), next: last ? cursorOf(last) : null };
  }

  async waits(query: Parameters<Runtime["waits"]>[0]): Promise<{ waits: OpenWait[]; next: string | null }> {
    const { waits, next } = await this.#runtime.waits(query);
    const told: OpenWait[] = [];
    const byRun = new Map<string, Asked | undefined>();
    for (const wait of waits) {
      if (!byRun.has(wait.run)) byRun.set(wait.run, await this.#askedBy(wait.run));
      const asked = byRun.get(wait.run);
      const question = asked?.questions.get(wait.id);
      if (asked && !question?.outcome)
        told.push({ ...wait, ...question, path: asked.path, mode: asked.mode });
    }
    return { waits: told, next };
  }

  async questions(id: string): Promise<Pick<RunRow, "status" | "mode"> & { questions: Question[] }> {
    const stored = await this.#store.get(id);
    if (!stored) throw storeErrors.unknownRun(id);
    const { status, mode } = summaryOf(stored);
    return { status, mode, questions: await this.#questions.of(stored) };
  }

  /** Where a page begins would tell whether a run of another namespace exists, so that counts as one that is gone. */
  async #within(namespace: string | undefined, place: ReturnType<typeof placeOf>): Promise<typeof place> {
    const run = namespace === undefined ? undefined : await this.#store.get(place.id);
    return run && summaryOf(run).namespace !== namespace ? { ...place, id: crypto.randomUUID() } : place;
  }

  async #askedBy(id: string): Promise<Asked | undefined> {
    const stored = await this.#store.get(id);
    if (!stored) return undefined;
    const { file, mode } = summaryOf(stored);
    // If no more can be told of a wait, it must still be listed.
    const questions = await this.#questions.of(stored).catch(() => []);
    return { path: this.#pathOf(file), mode, questions: new Map(questions.map((each) => [each.id, each])) };
  }

  async start(id: string): Promise<RunStart> {
    const [start] = await restoreEvents(this.#store, id, await this.#store.events(id, 0, 1));
    if (!start) throw storeErrors.unknownRun(id);
    return start as RunStart;
  }

  /** It leaves the large values of the input and the memory unread. */
  async #varsOf(id: string): Promise<JsonObject | undefined> {
    const [{ event, at, version, graph, vars }] = (await this.#store.events(id, 0, 1)) as [RunStart];
    if (!vars) return undefined;
    const [start] = await restoreEvents(this.#store, id, [{ event, at, version, graph, vars, input: {} }]);
    return (start as RunStart).vars;
  }

  #rowOf({ file, ...summary }: RunSummary): RunRow {
    return { ...summary, path: this.#pathOf(file) };
  }

  #pathOf(file: string | undefined): string | undefined {
    const path = file === undefined ? undefined : this.#folder.relative(file);
    return path?.startsWith("../") || isAbsolute(path ?? "") ? undefined : path;
  }
}
