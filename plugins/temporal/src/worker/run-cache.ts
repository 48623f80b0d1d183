import { type WorkInput, workflowIdOf } from "../protocol.ts";
import type { RunKey } from "../work.ts";
import type { WorkerApi } from "./worker-api.ts";
import { WorkerRun } from "./worker-run.ts";

/** A worker is not told that a run has ended. Its replica, and the tool servers that it started, last this long. */
const IDLE_MS = 30_000;
const MOST_IDLE = 100;

interface Entry {
  key: string;
  run: Promise<WorkerRun>;
  users: number;
  timer?: ReturnType<typeof setTimeout>;
}

/** The runs that a worker has worked on lately, so that a job need not replay its run from the start. */
export class RunCache {
  readonly #api: WorkerApi;
  readonly #entries = new Map<string, Entry>();
  /** Oldest first. */
  readonly #idle = new Set<Entry>();

  constructor(api: WorkerApi) {
    this.#api = api;
  }

  /** Calls `work` with the run at the input's position. */
  async use<T>(input: WorkInput, work: (run: WorkerRun) => Promise<T>): Promise<T> {
    const entry = this.#entries.get(workflowIdOf(input.run)) ?? this.#open(input.run);
    entry.users++;
    clearTimeout(entry.timer);
    this.#idle.delete(entry);
    try {
      const run = await entry.run;
      await run.advance(input);
      if (!run.replica.isOutdated) return await work(run);
      this.#forget(entry);
      return await this.use(input, work);
    } catch (error) {
      this.#forget(entry);
      throw error;
    } finally {
      if (--entry.users === 0) this.#setIdle(entry);
    }
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#entries.values(), (entry) => this.#discard(entry)));
  }

  #open(key: RunKey): Entry {
    const run = this.#api.replica(key.id).then((replica) => new WorkerRun(this.#api.store, key.id, replica));
    const entry = { key: workflowIdOf(key), run, users: 0 };
    this.#entries.set(entry.key, entry);
    return entry;
  }

  #forget(entry: Entry): void {
    if (this.#entries.get(entry.key) === entry) this.#entries.delete(entry.key);
  }

  #setIdle(entry: Entry): void {
    if (this.#entries.get(entry.key) !== entry) return void this.#discard(entry);
    entry.timer = setTimeout(() => this.#discard(entry), IDLE_MS);
    this.#idle.add(entry);
    const [oldest] = this.#idle;
    if (oldest && this.#idle.size > MOST_IDLE) this.#discard(oldest);
  }

  async #discard(entry: Entry): Promise<void> {
    clearTimeout(entry.timer);
    this.#forget(entry);
    this.#idle.delete(entry);
    const run = await entry.run.catch(() => undefined);
    await run?.replica.close();
  }
}
