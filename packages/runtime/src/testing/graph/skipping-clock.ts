import { afterEventLoopTurn } from "../../driver/alarms.ts";
import type { Clock } from "../../platform/clock.ts";

interface Alarm {
  due: number;
  /** Undefined once it is called off. */
  ring: (() => void) | undefined;
}

/** What a run is doing, as far as time is concerned. */
export interface Activity {
  /** Changes with every event. */
  readonly events: number;
  /** `waiting`: nothing but time can move the run on. `working`: real code, commands or tools are at work. */
  readonly state: "waiting" | "working" | "stopped";
}

const START = Date.UTC(2000, 0, 1);
const POLL_MS = 4;

/**
 * A clock for tests. It stands still while a run computes, keeps real time while the run does real work, and jumps
 * ahead when the run only waits.
 */
export class SkippingClock implements Clock {
  #now: number;
  /** The latest first. Of two that are due together, the one that was set first rings first. */
  readonly #alarms: Alarm[] = [];

  constructor(start: number = START) {
    this.#now = start;
  }

  now(): number {
    return this.#now;
  }

  at(due: number, ring: () => void): () => void {
    const alarm: Alarm = { due, ring };
    const before = this.#alarms.findIndex((other) => other.due <= due);
    this.#alarms.splice(before < 0 ? this.#alarms.length : before, 0, alarm);
    return () => {
      alarm.ring = undefined;
    };
  }

  /** When the next alarm is due. Infinity if there is none. */
  get next(): number {
    while (this.#alarms.length > 0 && !this.#alarms.at(-1)?.ring) this.#alarms.pop();
    return this.#alarms.at(-1)?.due ?? Infinity;
  }

  skipTo(time: number): void {
    this.#now = Math.max(this.#now, time);
    while (this.next <= this.#now) this.#alarms.pop()?.ring?.();
  }

  /** Moves the time on until `isOver`. */
  async follow(activity: Activity, isOver: () => boolean): Promise<void> {
    while (!isOver()) {
      const { events } = activity;
      // The driver takes one turn to find that a run should pause, and that goes before a jump.
      for (let turn = 0; turn < 3; turn++) await new Promise<void>(afterEventLoopTurn);
      if (isOver() || activity.events !== events) continue;
      if (activity.state === "waiting" && this.next < Infinity) {
        this.skipTo(this.next);
        continue;
      }
      const [since, wasWorking] = [Date.now(), activity.state === "working"];
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      if (wasWorking && activity.state === "working") this.skipTo(this.#now + Date.now() - since);
    }
  }
}
