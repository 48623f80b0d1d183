import type { Clock } from "../../platform/clock.ts";
import type { Venue } from "./coordinator.ts";

interface Alarm {
  due: number;
  ring(): void;
}

/** Any number of alarms on one of the venue's timers, each of which is stored and may be billed. */
export class SharedClock implements Clock {
  readonly #venue: Venue;
  readonly #alarms = new Set<Alarm>();
  #timer: { due: number; stop(): void } | undefined;
  #earliest = Infinity;
  #isArming = false;

  constructor(venue: Venue) {
    this.#venue = venue;
  }

  now(): number {
    return this.#venue.clock.now();
  }

  at(due: number, ring: () => void): () => void {
    const alarm = { due, ring };
    this.#alarms.add(alarm);
    this.#earliest = Math.min(this.#earliest, due);
    this.#armSoon();
    return () => void this.#alarms.delete(alarm);
  }

  /** The venue's timers may be late, and work that ended after its deadline must not be in time for that. */
  ringUpTo(time: number): void {
    if (time < this.#earliest) return;
    const due = [...this.#alarms].filter((alarm) => alarm.due <= time).sort((a, b) => a.due - b.due);
    for (const alarm of due) if (this.#alarms.delete(alarm)) alarm.ring();
    this.#earliest = Infinity;
    for (const alarm of this.#alarms) this.#earliest = Math.min(this.#earliest, alarm.due);
  }

  stop(): void {
    this.#alarms.clear();
    this.#timer?.stop();
  }

  #armSoon(): void {
    if (this.#isArming) return;
    this.#isArming = true;
    this.#venue.afterTurn(() => {
      this.#isArming = false;
      const due = this.#earliest;
      // A timer that is too early only sets the next one.
      if (this.#alarms.size === 0 || (this.#timer && this.#timer.due <= due)) return;
      this.#timer?.stop();
      const stop = this.#venue.clock.at(due, () => {
        this.#timer = undefined;
        this.ringUpTo(this.now());
        this.#armSoon();
      });
      this.#timer = { due, stop };
    });
  }
}
