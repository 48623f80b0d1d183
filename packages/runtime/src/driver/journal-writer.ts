import type { JournalEvent, ModelCallEvent, RunStatus } from "../events.ts";
import type { Lease, RunChanges, Store } from "../extensions/store.ts";
import type { Run, Step } from "../scheduler/run.ts";
import { originOf, usageOf } from "../stores/summary.ts";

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

/** When the oldest wait that can be answered began. */
function waitingSinceOf({ waits, hasEnded }: Run): number | null {
  for (const { visit, event } of hasEnded ? [] : waits.values()) if (!visit.frozen) return event.at;
  return null;
}

/** Stores a run's steps in order, several at a time where they come together, and only then lets them act. */
export class JournalWriter {
  readonly #store: Pick<Store, "append">;
  readonly #lease: Lease;
  readonly #run: Run;
  readonly #client: Client;
  #length: number;
  #status: RunStatus;
  #pending: Step | undefined;
  #extra: RunChanges | undefined;
  /** As the store has it. Undefined until that is known. */
  #waitingSince: number | null | undefined;
  #waiting: (() => void)[] | undefined;
  #sent: Map<string, ModelCallEvent> | undefined;
  #draining = false;
  #stopped = false;
  #stretchStart = Date.now();

  constructor(store: Pick<Store, "append">, lease: Lease, run: Run, length: number, client: Client) {
    this.#store = store;
    this.#lease = lease;
    this.#run = run;
    this.#length = length;
    this.#status = run.status;
    if (length === run.step.events.length) this.#waitingSince = null;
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

  /** Has these stored along with the next step. */
  change(changes: RunChanges): void {
    this.#extra = { ...this.#extra, ...changes };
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
        const storing =
          step && this.#append(step.events, this.#withExtra(this.#withSpending(step, this.#changes(step))));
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

  #withExtra(changes: RunChanges | undefined): RunChanges | undefined {
    const waitingSince = this.#run.waits.size > 0 ? waitingSinceOf(this.#run) : null;
    if (waitingSince !== this.#waitingSince) this.change({ waitingSince });
    this.#waitingSince = waitingSince;
    const extra = this.#extra;
    this.#extra = undefined;
    return extra ? { ...changes, ...extra } : changes;
  }

  /** Only real runs count towards a store's totals. */
  #withSpending({ events }: Step, changes: RunChanges | undefined): RunChanges | undefined {
    const { meter, start } = this.#run;
    if (meter.total.modelCalls === 0) return changes;
    const sent = this.#sent ?? new Map();
    this.#sent = sent;
    const usage = events.flatMap((event) => usageOf(event, sent) ?? []);
    if (usage.length === 0) return changes;
    return {
      ...changes,
      cost: meter.total.cost,
      usage: originOf(start).mode === "real" ? usage : undefined,
    };
  }

  #changes(step: Step): RunChanges | undefined {
    const { status, now, wakeAt, thread, root, isWriting } = this.#run;
    const memory = isWriting ? step.memory : undefined;
    if (status === this.#status) return memory && { memory };
    const threadLength =
      this.#status === "failed" && thread !== undefined ? root.state.threadLength : undefined;
    this.#status = status;
    const progress = { status, updatedAt: now, wakeAt };
    const extendsThread = status === "ok" && thread !== undefined && isWriting;
    return { memory, progress, threadLength, thread: extendsThread ? root.state.threadEntry() : undefined };
  }
}
