import type { ResultEvent } from "../events.ts";
import type { Clock } from "../platform/clock.ts";
import type { Run, Visit } from "../scheduler/run.ts";
import { SignalQueue } from "./signal-queue.ts";

/** Roughly how many events are read and replayed in a millisecond. */
const REPLAYED_PER_MS = 40;
const SHORTEST_STAY_MS = 25;

interface Holder {
  isRunning(): boolean;
  /** How many events the journal has. */
  length(): number;
  /** Ends the visit's job, and reports the result in its place. */
  conclude(visit: Visit, result: ResultEvent): void;
  warn(message: string): void;
}

/** Decides for a driver when its visits get their signals. */
export class SignalDelivery {
  readonly queue: SignalQueue;
  readonly #run: Run;
  readonly #clock: Clock;
  readonly #holder: Holder;
  #staysUntil = 0;

  constructor(run: Run, clock: Clock, holder: Holder) {
    this.queue = new SignalQueue(run, holder.warn);
    this.#run = run;
    this.#clock = clock;
    this.#holder = holder;
  }

  /** If a long run paused between the signals of a stream, each would cost a replay of all before it. */
  get staysUntil(): number | undefined {
    return this.#run.receivers.size > 0 && this.#clock.now() < this.#staysUntil
      ? this.#staysUntil
      : undefined;
  }

  offerAll(): void {
    for (const [visit, taken] of this.queue.ready()) this.#give(visit, taken);
  }

  offer(visit: Visit | undefined): void {
    const taken = visit && this.queue.nextFor(visit);
    if (taken) this.#give(visit, taken);
  }

  #give(visit: Visit, taken: Pick<ResultEvent, "value" | "signal">): void {
    if (!this.#holder.isRunning()) return;
    const at = this.#clock.now();
    this.#holder.conclude(visit, { event: "result", at, node: visit.path, task: visit.task, ...taken });
    const replayMs = Math.floor(this.#holder.length() / REPLAYED_PER_MS);
    if (replayMs >= SHORTEST_STAY_MS) this.#staysUntil = at + replayMs;
  }
}
