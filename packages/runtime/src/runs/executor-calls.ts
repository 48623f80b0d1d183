import { checkSlot } from "../budgets/slots.ts";
import type { RunResumeEvent } from "../events.ts";
import type { InboxMessage, Lease, StoredRun } from "../extensions/store.ts";
import type { RunResult } from "../result.ts";
import { areTaken, runBusy } from "./answers.ts";
import { fileWarning, newScript } from "./changes.ts";
import type { Engine } from "./engine.ts";
import { refuseEnv, resumeKeyOf } from "./executor.ts";
import { Follower } from "./executor-follower.ts";
import { release } from "./holding.ts";
import type { DriveOptions } from "./options.ts";
import { findRun, type ReplayedRun } from "./reading.ts";

/** Gives a run that has just been stored to the executor, and follows it until it ends or pauses. */
export async function handOver(
  engine: Engine,
  opened: ReplayedRun,
  lease: Lease,
  options: DriveOptions,
): Promise<RunResult> {
  const { run, program } = opened;
  await release(engine, lease);
  const follower = new Follower(engine, opened, await findRun(engine, run.id), options);
  const mock = engine.modes.mockFor(program, opened.journal);
  for (const message of mock?.strayKeys(program.root) ?? []) follower.warn("unknown-node", message);
  if (run.start.forkOf === undefined) follower.retell();
  return follower.until(() => run.status !== "running");
}

interface Request {
  answers: InboxMessage[];
  given: Pick<RunResumeEvent, "set" | "limits"> | undefined;
  /** Puts the answers in the inbox. */
  post(): Promise<void>;
}

/** Without answers, it also starts a holder for a running run that has lost its own, and follows that run. */
export async function resume(
  engine: Engine,
  opened: ReplayedRun,
  { answers, given, post }: Request,
  options: DriveOptions,
): Promise<RunResult> {
  refuseEnv(options);
  const follower = new Follower(engine, opened, opened.stored as StoredRun, options);
  const { run, journal } = follower.opened;
  const { length } = journal;
  const isIdle = run.status !== "running";
  if (given && !isIdle) throw runBusy(run.id);
  const changes = { ...given, ...newScript(engine, opened) };
  await checkSlot(engine, opened.stored as StoredRun);
  const warning = await fileWarning(engine, opened);
  const request = { key: resumeKeyOf(length), at: engine.now(), value: opened.environment.conceal(changes) };
  // First, so that a holder which an answer wakes finds the changes.
  const hasChanges = isIdle && Object.keys(changes).length > 0;
  if (hasChanges && !(await engine.store.post(run.id, request)) && given) throw runBusy(run.id);
  await post();
  if (isIdle && !hasChanges) await engine.store.post(run.id, request);
  if (warning) follower.warn("graph-changed", warning);

  return follower.until(() => {
    const next = journal[length];
    // Something else woke the run at the same moment.
    if (given && !(next?.event === "run_resume" && (next.set ?? next.limits))) throw runBusy(run.id);
    if (answers.length > 0 && !areTaken(answers, follower.opened)) return run.hasEnded;
    return run.status !== "running" || (answers.length > 0 && !isIdle);
  });
}

/**
 * For a run whose inbox has a cancel. False if no worker will end it, and the caller may: with no `finally` there is
 * nothing left to run, and a holder that comes back finds the journal ended.
 */
export async function awaitEnd(engine: Engine, opened: ReplayedRun, options: DriveOptions): Promise<boolean> {
  const { run, program } = opened;
  const follower = new Follower(engine, opened, opened.stored as StoredRun, options);
  const needsWorker = program.graphs.some(({ plan }) => plan.finally);
  try {
    if (!run.hasEnded) await follower.until(() => run.hasEnded || (follower.isHeldUp && !needsWorker));
  } catch (error) {
    if (needsWorker || engine.isClosed) throw error;
  }
  return run.hasEnded;
}
