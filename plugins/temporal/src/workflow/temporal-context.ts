import type { InboxMessage } from "@graph/runtime";
import type { CodeRef } from "@graph/spec/plan";
import {
  ActivityCancellationType,
  CancellationScope,
  condition,
  isCancellation,
  proxyActivities,
  type RetryPolicy,
  sleep,
  workflowInfo,
} from "@temporalio/workflow";
import {
  type Batch,
  type OpenedRun,
  type StoreActivities,
  storeQueueOf,
  type WorkActivities,
  type WorkInput,
  type WorkResult,
} from "../protocol.ts";
import type { ReducerAddress, RunData, RunKey } from "../work.ts";
import type { ContinueAsNew, WorkflowContext } from "./context.ts";
import { reducerAt } from "./reducers.ts";
import { scheduleOf } from "./schedule.ts";

/** For calls on the store, which wait out its faults. */
export const UNTIL_DONE = {
  startToCloseTimeout: "5 minutes",
  retry: { initialInterval: 200, maximumInterval: "5 seconds" },
} as const;

const WORK_RETRY = {
  initialInterval: 100,
  maximumInterval: "5 seconds",
  maximumAttempts: 100,
  // The codec's, for an input that this worker cannot read.
  nonRetryableErrorTypes: ["missing-env", "unknown-run", "corrupt-journal"],
} satisfies RetryPolicy;

/**
 * Temporal's default limits are 51,200 events, 50 MiB of history and 2,000 updates. "now" leaves room for the calls in
 * flight to end. "when-idle" is about where the server begins to suggest a new workflow.
 */
const THRESHOLDS = [
  ["now", { events: 30_000, bytes: 30 * 2 ** 20, updates: 1500 }],
  ["drain", { events: 10_000, bytes: 10 * 2 ** 20, updates: 1000 }],
  ["when-idle", { events: 4096, bytes: 4 * 2 ** 20, updates: 700 }],
] as const;

/** It is called from signal and update handlers too, so each call names its cancellation scope. */
export class TemporalContext implements WorkflowContext {
  updates = 0;
  graceMs = 0;
  schedule: WorkflowContext["schedule"];
  readonly #run: RunKey;
  readonly #scope: CancellationScope;
  #heartbeatMs = 10_000;
  #reducers: RunData["reducers"] = [];
  #checks: RunData["checks"];
  #tickets = 0;

  constructor(run: RunKey, scope: CancellationScope) {
    this.#run = run;
    this.#scope = scope;
  }

  prepare({ heartbeatMs, graceMs = 0, data, scheduleSource = "" }: OpenedRun): RunData {
    this.#heartbeatMs = heartbeatMs;
    this.graceMs = graceMs;
    this.#reducers = data?.reducers ?? [];
    this.#checks = data?.checks;
    if (data?.scheduleUrl) this.schedule = scheduleOf(data.scheduleUrl, scheduleSource);
    return data as RunData;
  }

  readonly clock: WorkflowContext["clock"] = {
    now: () => Date.now(),
    at: (due, ring) => {
      const scope = new CancellationScope({ parent: this.#scope, cancellable: true });
      const wait = async (): Promise<void> => {
        do await sleep(Math.max(due - Date.now(), 1));
        while (Date.now() < due);
      };
      scope.run(wait).then(ring, () => {});
      return () => scope.cancel();
    },
  };

  /** A condition that is not true at once is looked at again when no promise is left to settle. */
  readonly afterTurn = (callback: () => void): void => {
    let isLater = false;
    this.#scope.run(() => condition(() => isLater)).then(callback);
    isLater = true;
  };

  readonly check: WorkflowContext["check"] = (place) =>
    reducerAt(this.#checks?.find((each) => each.place === place) as ReducerAddress);

  readonly reducer: WorkflowContext["reducer"] = ({ module, name }: CodeRef) =>
    reducerAt(this.#reducers.find((each) => each.module === module && each.name === name) as ReducerAddress);

  store(batches: readonly Batch[]): Promise<void> {
    return this.#onStore(({ store }) => store(this.#run, batches));
  }

  inbox(after: number): Promise<InboxMessage[]> {
    return this.#onStore(({ inbox }) => inbox(this.#run, after));
  }

  postCancel(): Promise<void> {
    return this.#onStore(({ postCancel }) => postCancel(this.#run));
  }

  nextTicket(): number {
    return ++this.#tickets;
  }

  startWork(input: WorkInput): ReturnType<WorkflowContext["startWork"]> {
    const scope = new CancellationScope({ parent: this.#scope, cancellable: true });
    const { work } = proxyActivities<WorkActivities>({
      // The graph's own timeouts are timers, and the driver sends lost work again, with what has happened since.
      startToCloseTimeout: "3650 days",
      // Work is lost after two silences in a row. Temporal's retries only keep its activity open; see `open-activities.ts`.
      heartbeatTimeout: this.#heartbeatMs / 2,
      retry: WORK_RETRY,
      cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
      summary: input.node.slice(0, 100),
    });
    const result = scope
      .run(() => work(input))
      .catch(
        (error: Error): WorkResult =>
          isCancellation(error)
            ? { kind: "dropped" }
            : { kind: "lost", reason: ((error.cause ?? error) as Error).message },
      );
    return { result, cancel: () => scope.cancel() };
  }

  continueAsNew(): ContinueAsNew {
    const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
    const [level] =
      THRESHOLDS.find(
        ([, { events, bytes, updates }]) =>
          historyLength >= events || historySize >= bytes || this.updates >= updates,
      ) ?? [];
    return level ?? (continueAsNewSuggested ? "when-idle" : "no");
  }

  #onStore<T>(call: (activities: StoreActivities) => Promise<T>): Promise<T> {
    const taskQueue = storeQueueOf(workflowInfo().taskQueue);
    const options = { ...UNTIL_DONE, taskQueue, heartbeatTimeout: this.#heartbeatMs };
    return this.#scope.run(() => call(proxyActivities<StoreActivities>(options)));
  }
}
