import type { Plan, Store } from "@graph/runtime";
import type { UsageEntry } from "@graph/runtime/internal/evaluations";
import { PLAN_VERSION } from "@graph/spec/plan";

/** Where `graph usage` shows what evaluations have spent. */
export const USAGE_NAMESPACE = "evaluations";

const FLUSH_MS = 1000;

/** A line of the ledger: all earlier usage of `graph` goes into the store with the run `booking`, or has done so. */
export interface Booking {
  booking: string;
  graph: string;
  isDone?: true;
}

/**
 * Adds an evaluation's spending to a store's totals. A store takes usage only with a run, so an empty one is made for it
 * and removed at once. The ledger notes each step, so that a kill neither loses an amount nor doubles it.
 */
export class UsageBook {
  readonly #store: Store;
  readonly #id: string;
  readonly #note: (booking: Booking) => void;
  /** By graph. */
  readonly #waiting = new Map<string, UsageEntry[]>();
  #begun: (Booking & { usage: UsageEntry[] }) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #flushing: Promise<unknown> = Promise.resolve();

  constructor(store: Store, id: string, note: (booking: Booking) => void) {
    this.#store = store;
    this.#id = id;
    this.#note = note;
  }

  add(graph: string, used: UsageEntry): void {
    if (!this.#waiting.get(graph)?.push(used)) this.#waiting.set(graph, [used]);
  }

  /** Takes in a line that an earlier process wrote. */
  recall(line: Booking): void {
    if (!line.isDone) this.#begin(line);
    else if (this.#begun) this.#begun.isDone = true;
  }

  /** Ends the booking that a kill or a fault has cut short. */
  async recover(): Promise<void> {
    const begun = this.#begun;
    if (!begun) return;
    const store = this.#store;
    const { booking: id, graph, usage, isDone } = begun;
    const found = await store.get(id);
    if (isDone && !found) {
      this.#begun = undefined;
      return;
    }
    const lease = found ? await store.acquire(id) : await this.#create(id, graph);
    if (!lease)
      throw new Error(`The store still counts the run "${id}" as held by the process that was killed.`);
    try {
      if (found?.status !== "ok")
        await store.append(lease, 0, [], { usage, progress: { status: "ok", updatedAt: Date.now() } });
      this.#note({ booking: id, graph, isDone: true });
      begun.isDone = true;
      await store.remove(lease);
      this.#begun = undefined;
    } finally {
      await store.release(lease);
    }
  }

  flushSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      // `close` tries again, and tells of the fault.
      this.#flushing = this.#flushing.then(() => this.#flush()).catch(() => {});
    }, FLUSH_MS).unref();
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#flushing;
    await this.#flush();
  }

  async #flush(): Promise<void> {
    await this.recover();
    for (const graph of [...this.#waiting.keys()]) {
      const line = { booking: `evaluation-${this.#id}-${crypto.randomUUID().slice(0, 8)}`, graph };
      this.#note(line);
      this.#begin(line);
      await this.recover();
    }
  }

  #begin(line: Booking): void {
    this.#begun = { ...line, usage: this.#waiting.get(line.graph) ?? [] };
    this.#waiting.delete(line.graph);
  }

  #create(id: string, graph: string): ReturnType<Store["create"]> {
    const run = {
      id,
      graph,
      planHash: "evaluation",
      namespace: USAGE_NAMESPACE,
      threadLength: 0,
      createdAt: Date.now(),
    };
    // No host takes up a run that has an executor.
    return this.#store.create(
      { ...run, mode: "real", executor: "an evaluation" },
      { version: PLAN_VERSION } as Plan,
      [],
    );
  }
}
