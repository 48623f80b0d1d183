import { afterEventLoopTurn } from "../driver/alarms.ts";
import type { Lease, RunFilter, StoredRun } from "../extensions/store.ts";
import { isAlive } from "../stores/memory-search.ts";
import type { Engine } from "./engine.ts";
import { checkFilter } from "./filter.ts";
import { release } from "./holding.ts";
import { listRuns } from "./namespaces.ts";

export interface PruneOptions extends Pick<RunFilter, "status" | "graph" | "namespace" | "thread"> {
  /** Only runs whose status last changed before this time, in milliseconds since the epoch. */
  before?: number;
}

const PAGE = 200;
/** A store that answers at once would otherwise keep the process from all else. */
const REMOVED_PER_TURN = 5;

const nextTurn = (): Promise<void> => new Promise((resolve) => afterEventLoopTurn(resolve));

export async function prune(engine: Engine, options: PruneOptions): Promise<string[]> {
  checkFilter(options, "prune");
  const removed: string[] = [];
  for await (const id of pruning(engine, options)) removed.push(id);
  return removed;
}

/** Gives each id as its run is removed. Any number of processes may do this at once. */
export async function* pruning(
  engine: Engine,
  { before = Infinity, ...filter }: PruneOptions,
  accepts: (run: StoredRun) => boolean = () => true,
): AsyncGenerator<string, void> {
  const isOld = (run: StoredRun | undefined): boolean =>
    run !== undefined && !isAlive(run) && run.updatedAt < before;
  // A run begins before it ends, so the later ones need not be read.
  const until = Number.isFinite(before) ? before : undefined;
  let count = 0;
  await engine.store.dropUploads(engine.now());
  for (let after: StoredRun | undefined; ; await nextTurn()) {
    const page = await listRuns(engine.store, { ...filter, until, after, limit: PAGE });
    for (const run of page) {
      if (!isOld(run) || !accepts(run)) continue;
      if (await removeIf(engine, run.id, isOld)) yield run.id;
      if (++count % REMOVED_PER_TURN === 0) await nextTurn();
    }
    after = page[PAGE - 1];
    if (!after) return;
  }
}

async function removeIf(
  engine: Engine,
  id: string,
  isOld: (run: StoredRun | undefined) => boolean,
): Promise<boolean> {
  const { store } = engine;
  let lease: Lease | undefined;
  try {
    if (isOld(await store.get(id))) lease = await store.acquire(id);
    // It may have been resumed just before the lease was ours.
    if (!lease || !isOld(await store.get(id))) return false;
    await store.remove(lease);
    lease = undefined;
    return true;
  } catch (error) {
    // Another process may have removed it first.
    if (await store.get(id)) throw error;
    return false;
  } finally {
    if (lease) await release(engine, lease);
  }
}
