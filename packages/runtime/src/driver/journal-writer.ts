import type { JournalEvent } from "../events.ts";
import type { Lease, RunChanges, Store } from "../extensions/store.ts";
import type { Run, Step } from "../scheduler/run.ts";
import { ChangeTracker } from "./change-tracker.ts";

/** Nodes that never wait would otherwise keep timers, cancels and other runs from their turn. */
const LONGEST_STRETCH_MS = 20;
const settled = Promise.resolve();

interface Client {
  afterTurn(callback: () => void): void;
  /** The step is stored, so its effects may happen. */
  perform(step: Step): void;
  /** All that was written is stored and performed. */
  drained(): void;
  broke(error: unknown): void;
}

/** Stores a run's steps in order, several at a time where they come together, and only then lets them act. */
export class JournalWriter {
  readonly changes: ChangeTracker;
  readonly #store: Pick<Store, "append">;
  readonly #lease: Lease;
  readonly #run: Run;
  readonly #client: Client;
  #length: number;
  #pending: Step | undefined;
  #waiting: (() => void)[] | undefined;
  #draining = false;
  #stopped = false;
  #stretchStart = Date.now();

  constructor(store: Pick<Store, "append">, lease: Lease, run: Run, length: number, client: Client) {
    this.#store = store;
    this.#lease = lease;
    this.#run = run;
    this.#length = length;
    this.changes = new ChangeTracker(run, length === run.step.events.length);
    this.#client = client;
  }

  get isIdle(): boolean {
    return !this.#draining;
  }

  /** Waits a moment for steps that come together, unless this one `isAlone`. */
  write(step: Step, isAlone = false): void {
    const pending = this.#pending;
    if (!pending) this.#pending = step;
    else {
      for (const event of step.events) pending.events.push(event);
      for (const effect of step.effects) pending.effects.push(effect);
      for (const write of step.memory ?? []) {
        pending.memory ??= [];
        pending.memory.push(write);
      }
    }
    if (this.#draining) return;
    this.#draining = true;
    if (isAlone) this.#drain();
    else settled.then(this.#drain);
  }

  /** Resolves once all that has been written so far is stored. */
  stored(): Promise<void> {
    if (!this.#draining) return settled;
    return new Promise((resolve) => {
      this.#waiting ??= [];
      this.#waiting.push(resolve);
    });
  }

  /** Nothing more is stored or performed. */
  stop(): void {
    this.#stopped = true;
  }

  /** A loop and not a chain of calls, so a million visits need no more stack than one. */
  readonly #drain = (): void => {
    try {
      while (!this.#stopped && (this.#pending || this.#waiting)) {
        if (this.#run.now - this.#stretchStart > LONGEST_STRETCH_MS) {
          this.#client.afterTurn(this.#resume);
          return;
        }
        const step = this.#pending;
        const waiting = this.#waiting;
        this.#pending = this.#waiting = undefined;
        const storing = step && this.#append(step.events, this.changes.take(step));
        if (!storing) this.#release(step, waiting);
        else {
          storing
            .then(() => this.#release(step, waiting))
            .then(this.#drain, (error) => this.#client.broke(error));
          return;
        }
      }
      this.#draining = false;
      if (!this.#stopped) this.#client.drained();
    } catch (error) {
      this.#client.broke(error);
    }
  };

  readonly #resume = (): void => {
    this.#stretchStart = Math.max(Date.now(), this.#run.now);
    this.#drain();
  };

  #append(events: JournalEvent[], changes: RunChanges | undefined): Promise<void> | undefined {
    if (events.length === 0 && !changes) return undefined;
    const storing = this.#store.append(this.#lease, this.#length, events, changes);
    this.#length += events.length;
    return storing ? Promise.resolve(storing) : undefined;
  }

  #release(step: Step | undefined, waiting: (() => void)[] | undefined): void {
    if (this.#stopped) return;
    if (step) this.#client.perform(step);
    if (waiting) for (const resolve of waiting) resolve();
  }
}
