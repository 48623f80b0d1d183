import type { Awaitable, StoredRun } from "./store.ts";

/**
 * The caller's side of a service that runs graphs on other machines. Answers and events go through the shared store.
 * The service's own side is built on `@graph/runtime/driver`.
 */
export interface Executor {
  readonly apiVersion: 1;
  /**
   * Where a new run goes. This is stored as its `executor`, so it must hold no credential. Undefined keeps the run in
   * this process. Rejects if the place cannot be reached.
   */
  place(): Awaitable<string | undefined>;
  /** Has the run's driver read its inbox, and starts a driver if the run has none. */
  wake(run: StoredRun): Promise<void>;
  /** Asked while a run is silent. Says what holds it up, if anything does, and rejects if it has lost its driver. */
  inspect(run: StoredRun): Promise<string | undefined>;
  /** Stops the driver of a run that has been deleted, if it still has one. */
  discard?(run: StoredRun): Promise<void>;
  close(): Awaitable<void>;
}
