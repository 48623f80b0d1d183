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
  readInbox(): Promise<void>;
  /** Ends the visit's job, and reports the result in its place. */
  conclude(visit: Visit, result: ResultEvent): void;
  /** Does nothing if the visit is over. */
  timeOut(visit: Visit): void;
  mayPause(): void;
  warn(message: string): void;
}

/** Decides for a driver when its visits get their signals, and when they time out. */
export class SignalDelivery {
  readonly queue: SignalQueue;
  readonly #run: Run;
  readonly #clock: Clock;
  readonly #holder: Holder;
  readonly #overdue = new Set<Visit>();
  #staysUntil = 0;

  constructor(run: Run, clock: Clock, holder: Holder) {
    this.queue = new SignalQueue(run, holder.warn);
    this.#run = run;
    this.#clock = clock;
    this.#holder = holder;
  }

  /** A timeout waits for a read of the inbox. */
  get isBusy(): boolean {
    return this.#overdue.size > 0;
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

  /** A signal that another process has posted in time may not have been noticed yet. */
  deadlinePassed(visit: Visit): void {
    const wasBusy = this.isBusy;
    this.#overdue.add(visit);
    if (!wasBusy) void this.#timeOutOverdue();
  }

  /** One read serves all that were due when it began. */
  async #timeOutOverdue(): Promise<void> {
    while (this.isBusy && this.#holder.isRunning()) {
      const visits = [...this.#overdue];
      await this.#holder.readInbox();
      for (const visit of visits) {
        this.#overdue.delete(visit);
        // Its last holder may have died before it began to wait, and then it has had no offer.
        if (visit.phase === "working" && !visit.refusal && !visit.exhausted) this.offer(visit);
        this.#holder.timeOut(visit);
      }
    }
    this.#holder.mayPause();
  }

  #give(visit: Visit, taken: Pick<ResultEvent, "value" | "signal">): void {
    if (!this.#holder.isRunning()) return;
    const at = this.#clock.now();
    this.#holder.conclude(visit, { event: "result", at, node: visit.path, task: visit.task, ...taken });
    const replayMs = Math.floor(this.#holder.length() / REPLAYED_PER_MS);
    if (replayMs >= SHORTEST_STAY_MS) this.#staysUntil = at + replayMs;
  }
}
