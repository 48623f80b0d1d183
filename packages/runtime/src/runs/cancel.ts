import { GraphError, messageOf } from "@graph/spec/errors";
import { cancelKeyOf } from "../driver/driver.ts";
import type { Lease, StoredRun } from "../extensions/store.ts";
import type { RunResult } from "../result.ts";
import { CANCELLED } from "../scheduler/apply.ts";
import { endUnreplayed } from "./ending.ts";
import type { Engine } from "./engine.ts";
import { executorFor } from "./executor.ts";
import type { DriveOptions } from "./options.ts";
import { checkFolder, checkVariables } from "./preconditions.ts";
import { findRun, planOf, type ReplayedRun } from "./reading.ts";
import { resultNow, tryToOpen } from "./results.ts";
import { pause, prepare, withLease } from "./resume.ts";

/** How long workers get to end a run that this process cannot follow. */
const WORKERS_MS = 10_000;

/** With `isInterrupt`, its open approvals are rejected first. */
export async function cancelRun(
  engine: Engine,
  id: string,
  options: DriveOptions,
  isInterrupt = false,
): Promise<RunResult> {
  const { store } = engine;
  const stored = await findRun(engine, id);
  const isRemote = stored.executor !== undefined && Boolean(executorFor(engine, stored));
  let postedSince: number | undefined;
  /** False if the run has ended. Between two looks it may have failed and been resumed, and then needs another. */
  const hasCancel = async (): Promise<boolean> => {
    const { status, updatedAt } = await findRun(engine, id);
    if (status !== "running" && status !== "paused") return false;
    if (updatedAt === postedSince) return true;
    const journal = await store.events(id);
    if (journal.at(-1)?.event === "run_end") return false;
    await store.post(id, {
      key: cancelKeyOf(journal),
      at: engine.now(),
      ...(isInterrupt && { value: { isInterrupt } }),
    });
    postedSince = updatedAt;
    return true;
  };
  while (await hasCancel()) {
    if (isRemote && (await endsOnWorkers(engine, stored, options))) continue;
    const lease = await store.acquire(id);
    if (!lease) await pause();
    // Nobody holds it, so its `finally` is ours to run.
    else
      return withLease(engine, lease, options, async () => {
        if (!(await hasCancel())) return undefined;
        const opened = await openToEnd(engine, id, options);
        if (!GraphError.is(opened)) return prepare(engine, opened, "end");
        await cancelUnreplayed(engine, lease, options, opened);
        return undefined;
      });
  }
  return resultNow(engine, id, options);
}

async function endsOnWorkers(engine: Engine, stored: StoredRun, options: DriveOptions): Promise<boolean> {
  const opened = await tryToOpen(engine, stored.id, options);
  if (!GraphError.is(opened)) return (await import("./executor-calls.ts")).awaitEnd(engine, opened, options);
  await executorFor(engine, stored).wake(stored);
  for (const until = Date.now() + WORKERS_MS; Date.now() < until; await pause())
    if (!/^(running|paused)$/.test((await findRun(engine, stored.id)).status)) return true;
  return false;
}

/** The run, or why its `finally` cannot run here. */
async function openToEnd(
  engine: Engine,
  id: string,
  options: DriveOptions,
): Promise<ReplayedRun | GraphError> {
  const opened = await tryToOpen(engine, id, options);
  if (GraphError.is(opened)) return opened;
  const { run, program, journal, environment } = opened;
  if (!program.graphs.some(({ plan }) => plan.finally)) return opened;
  try {
    checkVariables(id, journal, environment);
    await checkFolder(engine.extensions.platform, id, run.start, program);
    return opened;
  } catch (error) {
    return error as GraphError;
  }
}

async function cancelUnreplayed(
  engine: Engine,
  lease: Lease,
  options: DriveOptions,
  cause: GraphError,
): Promise<void> {
  const plan = await planOf(engine, await findRun(engine, lease.id));
  const at = engine.now();
  const message = `The run was cancelled without its "finally". ${messageOf(cause)}`;
  await endUnreplayed(engine, lease, options, [
    ...(JSON.stringify(plan).includes('"finally":{')
      ? [{ event: "warning", at, code: "cleanup-skipped", message } as const]
      : []),
    { event: "cancel", at, isForced: true },
    { event: "run_end", at, ...CANCELLED },
  ]);
}
