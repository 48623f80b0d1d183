import { checkOptions, GraphError, messageOf } from "@graph/spec/errors";
import type { StoredRun } from "../extensions/store.ts";
import type { Engine } from "../runs/engine.ts";
import { checkName } from "../runs/names.ts";
import { storedNamespace } from "../runs/namespaces.ts";
import { isAlive } from "../stores/memory-search.ts";
import { dropSnapshots } from "../stores/reading.ts";
import { voidTickets } from "../threads/tickets.ts";
import { cancelAll, discardAll } from "./stopping.ts";
import type { EraseOptions, EraseResult } from "./types.ts";
import { forgetUntraced } from "./untraced-memory.ts";

export async function erase(engine: Engine, options: EraseOptions): Promise<EraseResult> {
  check(engine, options);
  const { store } = engine;
  const { thread } = options;
  const namespaces = [false, true].map((isMock) => storedNamespace(options.namespace, isMock));
  // First, or a message that waits would begin its thread anew.
  for (const namespace of namespaces) await voidTickets(engine, namespace, thread);
  const live = await liveRuns(engine, namespaces, thread);
  await cancelAll(engine, live);

  const untraced = thread === undefined ? 0 : await forgetUntraced(engine, options.namespace, thread);
  // One that was cancelled from here, for want of a worker, still has its workflow. Others may have begun meanwhile.
  const toStop = new Map(
    [...live, ...(await liveRuns(engine, namespaces, thread))].map((run) => [run.id, run]),
  );
  const erased = { runs: 0, threads: 0, memoryWrites: untraced };
  for (const namespace of namespaces) {
    const counts = await store.erase({ namespace, thread, withMemory: true });
    for (const key of ["runs", "threads", "memoryWrites"] as const) erased[key] += counts[key];
    dropSnapshots(store, namespace);
  }
  const unreached = (await discardAll(engine, [...toStop.values()])).map(({ id }) => id);
  // Even if nothing matched: pruning, or an erasure that failed here, may have left bytes.
  await wipe(engine, unreached);
  return { ...erased, unreached };
}

function check(engine: Engine, options: EraseOptions): void {
  engine.assertOpen();
  checkOptions("erase()", options, ["namespace", "thread"]);
  checkName("namespace", options?.namespace ?? null);
  // A variable that is undefined by mistake must not widen this to the whole namespace.
  if ("thread" in options) checkName("thread", options.thread ?? null);
  if (engine.options.dryRun)
    throw new GraphError("invalid-call", "A runtime for dry runs changes nothing, so it erases nothing.");
}

/** The running ones first, since they are the ones that spend. */
async function liveRuns({ store }: Engine, namespace: string[], thread?: string): Promise<StoredRun[]> {
  const places = thread === undefined ? [{}] : [{ thread }, { fromThread: thread }];
  const found = new Map<string, StoredRun>();
  // A run may go from paused to running between two looks.
  for (const status of ["running", "paused", "running"] as const)
    for (const place of places)
      for (const run of await store.list({ namespace, status, ...place })) found.set(run.id, run);
  return [...found.values()].filter(isAlive);
}

async function wipe({ store }: Engine, unreached: readonly string[]): Promise<void> {
  try {
    await store.wipe?.();
  } catch (cause) {
    const workflows =
      unreached.length > 0 ? ` The workflows of these runs could not be ended: ${unreached.join(", ")}.` : "";
    const message = `The data was removed, but its bytes may still be in the store's files until you erase again. ${messageOf(cause)}${workflows}`;
    throw Object.assign(new GraphError("not-wiped", message), { cause });
  }
}
