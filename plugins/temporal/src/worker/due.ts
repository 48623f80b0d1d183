import { GraphError, type StoredRun, storeErrors } from "@graph/runtime";
import {
  cancelKeyOf,
  checkVariables,
  type Engine,
  type Environment,
  findRun,
  giveUp,
  hasSignalFor,
  MOST_TAKEOVERS,
  maxRunsOf,
  movedMemory,
  openRun,
  openWaits,
  planOf,
  type ResumeChanges,
  RunStore,
  readThread,
  release,
  restoreEvents,
  resumeKeyOf,
  runBusy,
  startOf,
  TOO_MANY_TAKEOVERS,
  takeSlot,
  turnsMissed,
} from "@graph/runtime/driver";
import type { DueRun, IdleRun, RunData, RunKey } from "../work.ts";
import { addressOf } from "./reducers.ts";

const SLOT_POLL_MS = 2000;

async function findByKey(engine: Engine, { id, createdAt }: RunKey): Promise<StoredRun> {
  const stored = await findRun(engine, id);
  if (stored.createdAt !== createdAt) throw storeErrors.unknownRun(id);
  return stored;
}

/** Counts a run that has paused or failed among its namespace's running ones, if there is room. */
async function hasSlot(engine: Engine, id: string, namespace: string): Promise<boolean> {
  if ((await maxRunsOf(engine, namespace)) === undefined) return true;
  const lease = await engine.store.acquire(id);
  if (!lease) return false;
  try {
    await takeSlot(engine, lease, namespace);
    return true;
  } catch (error) {
    if (GraphError.is(error) && error.code === "too-many-runs") return false;
    throw error;
  } finally {
    // Not by `release`, which would give back the slot that the workflow is about to use.
    await engine.store.release(lease);
  }
}

/** Whether a run has work to do at the time `now`, and if so what its driver needs to know. */
export async function checkDue(
  engine: Engine,
  key: RunKey,
  now: number,
  takeovers: number,
): Promise<DueRun | IdleRun> {
  const { status: stored, namespace } = await findByKey(engine, key);
  if (stored === "ok" || stored === "cancelled") return { hasEnded: true };
  if (stored === "running" && takeovers > MOST_TAKEOVERS) {
    const lease = await engine.store.acquire(key.id);
    if (!lease) throw runBusy(key.id);
    await giveUp(engine, lease, TOO_MANY_TAKEOVERS).finally(() => release(engine, lease));
    return { hasEnded: true };
  }
  // Even a running one is replayed, so that it is found here if it cannot be.
  const opened = await openRun(engine, key.id, {});
  const { program, run, journal, environment } = opened;
  const inbox = await new RunStore(engine, environment).inbox(key.id);
  const { length } = journal;
  const last = journal.at(-1)?.event;
  let changes: ResumeChanges = {};

  if (last === "run_pause" || last === "run_end") {
    const { hasEnded, wakeAt } = run;
    const awaited = new Set([cancelKeyOf(journal), ...openWaits(run).map(({ id }) => id)]);
    const hasMessage = inbox.some(({ key }) => awaited.has(key)) || hasSignalFor(run, inbox);
    const isWoken = !hasEnded && ((wakeAt ?? Infinity) <= now || hasMessage);
    const request = inbox.find(({ key }) => key === resumeKeyOf(length));
    if (!request && !isWoken) return { hasEnded, wakeAt };
    changes = {
      ...request?.value,
      ...(await turnsMissed(engine, opened)),
      ...(await movedMemory(engine, opened)),
    };
  }
  checkVariables(key.id, journal, environment);
  const isCancelled = inbox.some((message) => message.key === cancelKeyOf(journal));
  if (stored !== "running" && !isCancelled && !(await hasSlot(engine, key.id, namespace)))
    return { hasEnded: false, wakeAt: now + SLOT_POLL_MS };

  const resumed = { event: "run_resume", at: now, ...changes } as const;
  return {
    run: key,
    length,
    inbox,
    changes,
    script: engine.modes.keptScript(program, [...journal, resumed]),
    longestSleepMs: engine.longestSleepMs,
  };
}

export async function readData(
  engine: Engine,
  { run, length }: DueRun,
  environment: Environment,
): Promise<RunData> {
  const { store } = engine;
  const stored = await findByKey(engine, run);
  const { planHash, namespace, thread, threadLength } = stored;
  const plan = await planOf(engine, stored);
  const journal = await restoreEvents(store, run.id, await store.events(run.id, 0, length), environment);
  const { schedule, reducerRefs, reducers, imported } = await engine.programs.ofRun(
    stored,
    plan,
    startOf(run.id, journal).dir,
  );
  imported.requireChecks();
  return {
    plan,
    planHash,
    namespace,
    thread,
    carried:
      thread === undefined ? [] : await readThread(store, namespace, thread, environment, threadLength),
    journal,
    scheduleUrl: schedule?.url,
    reducers: reducerRefs.map((reference) => ({ ...reference, ...addressOf(reducers(reference)) })),
    checks: Object.keys(plan.checks ?? {}).flatMap((place) => {
      const check = imported.check(place);
      return check ? { place, ...addressOf(check) } : [];
    }),
  };
}
