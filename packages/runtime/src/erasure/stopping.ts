import { GraphError } from "@graph/spec/errors";
import type { StoredRun } from "../extensions/store.ts";
import { cancelRun } from "../runs/cancel.ts";
import type { Engine } from "../runs/engine.ts";
import { executorFor } from "../runs/executor.ts";

/** How long runs get to end in good order. After that they are removed as they are, and stop at their next step. */
const LONGEST_CANCEL_MS = 10_000;
/** To cancel a run is to replay it, so a namespace's thousands must not all be in memory together. */
const AT_ONCE = 50;

async function eachOf<Item>(items: readonly Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  const rest = items.values();
  const worker = async (): Promise<void> => {
    for (const item of rest) await work(item);
  };
  await Promise.all(items.slice(0, AT_ONCE).map(worker));
}

/** A run that cannot be cancelled from here, such as one on an executor that this runtime lacks, must go all the same. */
export async function cancelAll(engine: Engine, runs: readonly StoredRun[]): Promise<void> {
  let isLate = false;
  let timer: ReturnType<typeof setTimeout> | undefined;
  await Promise.race([
    eachOf(runs, async ({ id }) => isLate || cancelRun(engine, id, {}).catch(() => {})),
    new Promise((resolve) => (timer = setTimeout(resolve, LONGEST_CANCEL_MS))),
  ]);
  isLate = true;
  clearTimeout(timer);
}

/**
 * Stops the drivers of runs that have been removed, since one on an executor would look for its run without end.
 * Gives the runs whose executor could not be reached.
 */
export async function discardAll(engine: Engine, runs: readonly StoredRun[]): Promise<StoredRun[]> {
  const ids = new Set(runs.map(({ id }) => id));
  for (const driver of engine.held.keys()) {
    const { id } = driver.services.run;
    if (ids.has(id) && !(await engine.store.get(id)))
      driver.abandon(new GraphError("unknown-run", `Run "${id}" was erased.`));
  }
  const unreached: StoredRun[] = [];
  await eachOf(runs, async (run) => {
    try {
      if (run.executor !== undefined) await executorFor(engine, run).discard?.(run);
    } catch {
      unreached.push(run);
    }
  });
  return unreached;
}
