import type { InboxMessage } from "@graph/runtime";
import type { Batch, Order, Outcome, Past, Pressure, RunKey, Venue } from "@graph/runtime/driver";
import type { CodeRef } from "@graph/spec/plan";
import {
  ActivityCancellationType,
  CancellationScope,
  condition,
  isCancellation,
  proxyActivities,
  sleep,
  workflowInfo,
} from "@temporalio/workflow";
import { type Opened, type StoreActivities, storeQueueOf, type WorkActivities } from "../names.ts";
import { reducerOf } from "./reducers.ts";

/** For calls on the store, which wait out its faults. */
export const UNTIL_DONE = {
  startToCloseTimeout: "5 minutes",
  retry: { initialInterval: 200, maximumInterval: "5 seconds" },
} as const;

/**
 * By the share of Temporal's default limits that is used: 51,200 events, 50 MiB of history and 2,000 updates. The first
 * is about where the server begins to suggest a new workflow. The last leaves room for the calls in flight to end.
 */
const THRESHOLDS = [
  ["extreme", { events: 30_000, bytes: 30 * 2 ** 20, updates: 1500 }],
  ["high", { events: 10_000, bytes: 10 * 2 ** 20, updates: 1000 }],
  ["slight", { events: 4096, bytes: 4 * 2 ** 20, updates: 700 }],
] as const;

/** All that a coordinator needs, from Temporal. It is called from handlers too, so each call names its scope. */
export class WorkflowVenue implements Venue {
  updates = 0;
  readonly #run: RunKey;
  readonly #scope: CancellationScope;
  #heartbeatMs = 10_000;
  #reducers: Opened["reducers"] = [];
  #tickets = 0;

  constructor(run: RunKey, scope: CancellationScope) {
    this.#run = run;
    this.#scope = scope;
  }

  prepare({ heartbeatMs, reducers, past }: Opened): Past {
    this.#heartbeatMs = heartbeatMs;
    this.#reducers = reducers;
    return past as Past;
  }

  readonly clock: Venue["clock"] = {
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

  readonly reducer: Venue["reducer"] = ({ module, name }: CodeRef) =>
    reducerOf(this.#reducers.find((each) => each.module === module && each.name === name));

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

  dispatch(order: Order): ReturnType<Venue["dispatch"]> {
    const scope = new CancellationScope({ parent: this.#scope, cancellable: true });
    const { work } = proxyActivities<WorkActivities>({
      // The graph's own timeouts are timers, and a lost order is sent again with what has happened since.
      startToCloseTimeout: "3650 days",
      heartbeatTimeout: this.#heartbeatMs,
      retry: { maximumAttempts: 1 },
      cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
      summary: order.node.slice(0, 100),
    });
    const outcome = scope
      .run(() => work(order))
      .catch(
        (error: Error): Outcome =>
          isCancellation(error)
            ? { kind: "dropped" }
            : { kind: "lost", reason: ((error.cause ?? error) as Error).message },
      );
    return { outcome, cancel: () => scope.cancel() };
  }

  pressure(): Pressure {
    const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
    const [level] =
      THRESHOLDS.find(
        ([, { events, bytes, updates }]) =>
          historyLength >= events || historySize >= bytes || this.updates >= updates,
      ) ?? [];
    return level ?? (continueAsNewSuggested ? "slight" : "none");
  }

  #onStore<T>(call: (activities: StoreActivities) => Promise<T>): Promise<T> {
    const taskQueue = storeQueueOf(workflowInfo().taskQueue);
    const options = { ...UNTIL_DONE, taskQueue, heartbeatTimeout: this.#heartbeatMs };
    return this.#scope.run(() => call(proxyActivities<StoreActivities>(options)));
  }
}
