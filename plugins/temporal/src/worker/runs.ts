import { type Batch, isLast, type WorkInput, type WorkResult } from "../protocol.ts";
import type { RunKey } from "../work.ts";
import { storeBatches } from "./batches.ts";
import { patiently } from "./patience.ts";
import type { WorkflowClient } from "./request-queue.ts";
import type { RunAccess } from "./run-access.ts";
import { RunCache } from "./run-cache.ts";
import type { WorkerApi } from "./worker-api.ts";
import type { WorkerRun } from "./worker-run.ts";

/** Short, since a run's variables may change, and its id may be used again. */
const ACCESS_KEPT_MS = 10_000;

/** What a worker does for runs, apart from Temporal's SDK. */
export class Runs {
  readonly api: WorkerApi;
  readonly #cache: RunCache;
  /** Oldest first. */
  readonly #accesses = new Map<string, { access: Promise<RunAccess>; until: number }>();

  constructor(api: WorkerApi) {
    this.api = api;
    this.#cache = new RunCache(api);
  }

  /** Kept for a while: every payload of a run needs it, and making one reads the plan and calls `envFor`. */
  access(id: string): Promise<RunAccess> {
    const now = Date.now();
    for (const [other, { until }] of this.#accesses) {
      if (until > now) break;
      this.#accesses.delete(other);
    }
    const kept = this.#accesses.get(id) ?? { access: this.api.access(id), until: now + ACCESS_KEPT_MS };
    this.#accesses.set(id, kept);
    kept.access.catch(() => this.#accesses.delete(id));
    return kept.access;
  }

  async store({ id }: RunKey, batches: readonly Batch[]): Promise<void> {
    await storeBatches(this.api.store, id, await this.access(id), batches);
    const last = batches.at(-1);
    if (last && isLast(last)) await this.api.tellListeners(id, last.after + last.events.length);
  }

  /** Waits for a store that is down. After `signal`, it settles once the work has stopped. */
  work(input: WorkInput, workflow: WorkflowClient, signal: AbortSignal): Promise<WorkResult> {
    let hasBegun = false;
    const work = (run: WorkerRun): Promise<WorkResult> => {
      hasBegun = true;
      return run.work(input, workflow, signal);
    };
    return patiently(
      () => this.#cache.use(input, work),
      () => !hasBegun && !signal.aborted,
    );
  }

  close(): Promise<void> {
    return this.#cache.close();
  }
}
