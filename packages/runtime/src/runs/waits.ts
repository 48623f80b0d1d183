import { checkOptions, GraphError } from "@graph/spec/errors";
import type { Wait } from "../events.ts";
import type { RunFilter, StoredRun } from "../extensions/store.ts";
import { withoutCredentials } from "../result.ts";
import type { Engine } from "./engine.ts";
import { listRuns } from "./namespaces.ts";
import { resultNow } from "./results.ts";

export interface OpenWait extends Wait {
  run: string;
  graph: string;
  /** When it was asked, in milliseconds since the epoch. */
  since: number;
}

export interface WaitsQuery extends Pick<RunFilter, "graph" | "namespace" | "thread"> {
  /** Default 100. A run's waits stay together, so a page may have more. */
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface WaitsPage {
  waits: OpenWait[];
  next: string | null;
}

const MOST_KEPT = 1000;
/** People's inboxes ask again and again, and a run's waits can be known only by a replay. */
const known = new WeakMap<Engine, Map<string, OpenWait[]>>();

const cursorOf = ({ waitingSince, createdAt, id }: StoredRun): string =>
  `${waitingSince}.${createdAt}.${encodeURIComponent(id)}`;

function afterOf(cursor: string): RunFilter["after"] {
  try {
    const [, since, created, id = ""] = /^(\d+)\.(\d+)\.(.+)$/.exec(cursor) as string[];
    return { waitingSince: Number(since), createdAt: Number(created), id: decodeURIComponent(id) };
  } catch {
    throw new GraphError("invalid-call", 'A cursor is the "next" of an earlier page.');
  }
}

/** What waits for a person, from the run that has waited longest. */
export async function listWaits(engine: Engine, query: WaitsQuery): Promise<WaitsPage> {
  checkOptions("waits()", query, ["graph", "namespace", "thread", "limit", "cursor"]);
  const { limit = 100, cursor, ...filter } = query;
  if (!Number.isSafeInteger(limit) || limit < 1)
    throw new GraphError("invalid-call", '"limit" must be a whole number above 0.');
  const after = cursor === undefined ? undefined : afterOf(cursor);
  const runs = await listRuns(engine.store, { ...filter, waiting: true, after, limit: limit + 1 });
  let waits: OpenWait[] = [];
  let count = 0;
  while (count < Math.min(runs.length, limit) && waits.length < limit)
    waits = waits.concat(await waitsIn(engine, runs[count++] as StoredRun));
  return {
    waits: structuredClone(waits).sort((a, b) => a.since - b.since),
    next: count < runs.length ? cursorOf(runs[count - 1] as StoredRun) : null,
  };
}

async function waitsIn(engine: Engine, { id, graph, createdAt, length }: StoredRun): Promise<OpenWait[]> {
  const kept = known.get(engine) ?? new Map<string, OpenWait[]>();
  known.set(engine, kept.size < MOST_KEPT ? kept : new Map());
  const key = `${createdAt} ${length} ${id}`;
  if (kept.has(key)) return kept.get(key) as OpenWait[];
  // One run that cannot be read, or has just been pruned, must not hide the others.
  const result = await resultNow(engine, id, undefined, length).catch(() => undefined);
  if (!result) return [];
  const journal = await engine.store.events(id, 0, length);
  const began = new Map(journal.flatMap((event) => (event.event === "wait" ? [[event.id, event.at]] : [])));
  const { waiting } = withoutCredentials(result);
  const waits = waiting.map((wait) => ({ ...wait, run: id, graph, since: began.get(wait.id) ?? 0 }));
  kept.set(key, waits);
  return waits;
}
