import type { InboxMessage, JournalEvent, RunChanges } from "@graph/runtime";
import {
  behaviourOf,
  buildProgram,
  type Clock,
  cancelKeyOf,
  Driver,
  Emitter,
  isFact,
  type Reducer,
  replayDetached,
  type ScheduleModule,
} from "@graph/runtime/driver";
import type { CodeRef, OwnCheck } from "@graph/spec/plan";
import type { DueRun, Handover, RunData } from "../work.ts";
import type { Attempt } from "./attempt.ts";
import { RemoteJobs } from "./jobs.ts";

/** All that a driver gets from outside. If these are deterministic, so is the driver. */
export interface DriverHooks {
  clock: Clock;
  /** Calls back once all else that is ready has had its turn. */
  afterTurn(callback: () => void): void;
  /** Takes the next events. They must be in the store before a worker acts on them. A promise makes the run wait. */
  append(events: readonly JournalEvent[], changes: RunChanges | undefined): Promise<void> | undefined;
  /** The run's messages, less the first `after`. */
  inbox(after: number): Promise<InboxMessage[]>;
  reducer(reference: CodeRef): Reducer;
  /** A schema's own check, which is called as a reducer is. */
  check(place: string): Reducer;
  /** The export `schedule` of the module at `scheduleUrl`. */
  schedule?: ScheduleModule;
  /** Takes a job that needs a worker. */
  enqueue(attempt: Attempt): void;
  /** Whether a job that needs no worker may start. If not, it is left to the run's next driver. */
  mayStart(): boolean;
}

/** Drives one run until it ends or pauses. */
export interface RemoteDriver {
  /** Rejects with the reason that `stop` was given. */
  readonly finished: Promise<void>;
  readonly hasEnded: boolean;
  /** For the run's next driver, once this one has finished. */
  readonly handover: Handover;
  /** Has it read the inbox again. */
  wake(): void;
  /** Resolves once `append` has taken every event so far. */
  appended(): Promise<void>;
  /** Stops as a crash would: the run stays as its journal has it. */
  stop(reason: unknown): void;
}

/** Replays a run that is due, and goes on with it. It is the ordinary driver, with workers to do its jobs. */
export async function driveRun(
  due: DueRun,
  { plan, planHash, namespace, thread, carried, journal, checks = [] }: RunData,
  hooks: DriverHooks,
  handover: Handover = [],
): Promise<RemoteDriver> {
  const { id } = due.run;
  const { clock, reducer: reducers, schedule } = hooks;
  const checkAt = (place: string): OwnCheck | undefined => {
    if (!checks.some((each) => each.place === place)) return undefined;
    return (value) => hooks.check(place)(value, null) as ReturnType<OwnCheck>;
  };
  const program = { ...(await buildProgram(plan, planHash, undefined, checkAt)), reducers, schedule };
  const services = replayDetached(program, {
    id,
    namespace,
    thread,
    carried,
    journal,
    clock,
    script: due.script,
  });
  const { run } = services;
  const jobs = new RemoteJobs(hooks.enqueue, handover);
  // A copy that is read again only after `wake` and at a wait's deadline, since each read is a trip to a worker.
  const inbox = [...due.inbox];
  let reading = Promise.resolve();
  let notify: (() => void) | undefined;
  function refreshInbox(): void {
    reading = reading
      .then(async () => {
        for (const message of await hooks.inbox(inbox.length)) inbox.push(message);
        notify?.();
      })
      .catch((error: unknown) => driver.abandon(error));
  }

  const driver = new Driver(run, services, {
    store: {
      append: (_lease, _length, events, changes) => hooks.append(events, changes),
      inbox: (_id, after) => reading.then(() => inbox.slice(after)),
      watch(_lease, onPost) {
        notify = onPost;
        if (inbox.length > 0) onPost();
      },
    },
    lease: { id, token: "" },
    length: due.length,
    cancelKey: cancelKeyOf(journal),
    emitter: new Emitter(services, []),
    longestSleepMs: due.longestSleepMs,
    afterTurn: hooks.afterTurn,
    refreshInbox,
    place(job, begin) {
      const { node, refusal, exhausted } = job.visit;
      // For work that only evaluates expressions, a trip to a worker would be all of the cost.
      if (!refusal && !exhausted && behaviourOf(node.plan).runs !== "expressions") jobs.place(job, begin);
      else if (hooks.mayStart()) begin();
    },
  });
  if (journal.findLastIndex(isFact) === 0 && run.start.forkOf === undefined) driver.start();
  else driver.resume({ event: "run_resume", at: hooks.clock.now(), ...due.changes }, inbox);

  return {
    finished: driver.finished,
    get hasEnded() {
      return run.hasEnded;
    },
    get handover() {
      return jobs.handover(run);
    },
    wake: refreshInbox,
    appended: () => driver.stored(),
    stop: (reason) => driver.abandon(reason),
  };
}
