import type { Awaitable, StoredRun } from "./store.ts";

/** Holds runs on other machines, with `@graph/runtime/driver`. Answers and events go through the shared store. */
export interface Executor {
  readonly apiVersion: 1;
  /**
   * Where a new run goes, which is stored as its `executor`, so it holds no credential. Undefined keeps the run in
   * this process. Rejects if the place cannot be reached.
   */
  place(): Awaitable<string | undefined>;
  /** Has the run's holder read its inbox, and starts one if it has none. */
  wake(run: StoredRun): Promise<void>;
  /** Asked while a run is silent. Says what holds it up, if anything does, and rejects if it has lost its holder. */
  inspect(run: StoredRun): Promise<string | undefined>;
  close(): Awaitable<void>;
}
