import type { JournalEvent } from "../events.ts";

/** Adds up the time between a run's events, less its pauses, the time that it lay failed, and the time with no holder. */
export class WorkClock {
  ms = 0;
  #latest: number | undefined;
  #isStopped = false;

  hear(event: JournalEvent): void {
    const { event: name, at } = event;
    const latest = this.#latest ?? at;
    // These come from a process that has just taken the run. Nobody knows when the last one died.
    const isNewHolder = name === "run_resume" || name === "give_up" || (name === "cancel" && event.isForced);
    // An answer has the time at which it was posted, and two holders' clocks may differ.
    if (at > latest && !isNewHolder && !this.#isStopped) this.ms += at - latest;
    this.#latest = Math.max(at, latest);
    if (name === "run_resume") this.#isStopped = false;
    else if (name === "run_pause" || name === "run_end") this.#isStopped = true;
  }
}
