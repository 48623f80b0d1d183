import type { WorkflowContext } from "./context.ts";

type Clock = WorkflowContext["clock"];

/** Temporal's timers are up to a second late in good order. */
const LATE_MS = 2000;

interface Alarm {
  due: number;
  ring(): void;
}

/** Any number of alarms on one of Temporal's timers, since each of those adds to the history and may be billed. */
export class SharedClock implements Clock {
  readonly #context: WorkflowContext;
  readonly #alarms = new Set<Alarm>();
  #timer: { due: number; stop(): void } | undefined;
  #earliest = Infinity;
  #isArming = false;
  readonly #stored: () => Promise<void>;

  /** `stored` resolves once the store has the run's events so far. */
  constructor(context: WorkflowContext, stored: () => Promise<void>) {
    this.#context = context;
    this.#stored = stored;
  }

  now(): number {
    return this.#context.clock.now();
  }

  at(due: number, ring: () => void): () => void {
    const alarm = { due, ring };
    this.#alarms.add(alarm);
    this.#earliest = Math.min(this.#earliest, due);
    this.#armSoon();
    return () => void this.#alarms.delete(alarm);
  }

  /** Temporal's timer may be late. Called before a result is taken, so that work which missed its deadline times out. */
  ringUpTo(time: number): void {
    if (!this.#isAfterOutage(this.#earliest)) this.#ring(time);
  }

  /** Work that ended during an outage has yet to report, and must not time out for that. */
  #isAfterOutage(due: number): boolean {
    return this.#context.graceMs > 0 && this.now() - due > LATE_MS;
  }

  #ring(time: number): void {
    if (time < this.#earliest) return;
    const due = [...this.#alarms].filter((alarm) => alarm.due <= time).sort((a, b) => a.due - b.due);
    for (const alarm of due) if (this.#alarms.delete(alarm)) alarm.ring();
    this.#earliest = Infinity;
    for (const alarm of this.#alarms) this.#earliest = Math.min(this.#earliest, alarm.due);
  }

  stop(): void {
    this.#alarms.clear();
    this.#timer?.stop();
    this.#timer = undefined;
  }

  #armSoon(): void {
    if (this.#isArming) return;
    this.#isArming = true;
    this.#context.afterTurn(() => {
      this.#isArming = false;
      const due = this.#earliest;
      // A timer that is too early only sets the next one.
      if (this.#alarms.size === 0 || (this.#timer && this.#timer.due <= due)) return;
      this.#timer?.stop();
      this.#arm(due, due);
    });
  }

  #arm(due: number, at: number): void {
    const { clock, graceMs } = this.#context;
    const stop = clock.at(at, async () => {
      // While the store is down, work waits for it. That makes the timer late, as an outage of Temporal does.
      if (at === due && graceMs > 0 && [...this.#alarms].some((alarm) => alarm.due <= due)) {
        await this.#stored().catch(() => {});
        if (this.#timer?.stop !== stop) return;
      }
      if (at === due && this.#isAfterOutage(due)) return this.#arm(due, this.now() + graceMs);
      this.#timer = undefined;
      this.#ring(this.now());
      this.#armSoon();
    });
    this.#timer = { due, stop };
  }
}
