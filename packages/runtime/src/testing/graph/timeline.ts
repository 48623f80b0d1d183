import type { JournalEvent } from "../../events.ts";

/**
 * Works out the delays that make scripted answers arrive in the same order as in a journal, and at about the same
 * times. In a test nothing but a delay takes time, so each delay is counted from the answer that led to it.
 */
export class Timeline {
  /** When the latest answer comes, from the start of the run. */
  length = 0;
  #origin: number;
  #previous: JournalEvent | undefined;
  /** The time of the step that is being read. */
  #now = 0;
  readonly #tasks = new Map<number, number>();
  #freeSlots: number;
  /** When each model call gave up its slot, oldest first. */
  readonly #releases: number[] = [];

  constructor(start: number, maxParallel: number) {
    this.#origin = start;
    this.#freeSlots = maxParallel;
  }

  pass(event: JournalEvent): void {
    // A test resumes a failed run at once, and does not crash.
    if (event.event === "run_resume" && this.#previous?.event !== "run_pause")
      this.#origin += event.at - (this.#previous?.at ?? event.at);
    this.#previous = event;
    if (!("task" in event)) return;
    const own = this.#tasks.get(event.task) ?? this.#now;
    if (event.event === "start" || (event.event === "wait" && event.kind === "pause"))
      this.#tasks.set(event.task, this.#now);
    else if (event.event === "delay") this.#tasks.set(event.task, this.#now + event.until - event.at);
    else if (event.event === "model_call" && this.#freeSlots-- <= 0)
      this.#tasks.set(event.task, Math.max(own, this.#releases.shift() ?? 0));
    else if (["wake", "result", "failure", "expand"].includes(event.event) && !("derived" in event))
      this.#now = own;
  }

  /** A time for the event that is later than all before it. */
  mark({ at }: JournalEvent): number {
    this.length = Math.max(this.length + 1, this.#now + 1, at - this.#origin);
    return this.length;
  }

  delayOf(event: JournalEvent & { task: number }): number {
    const begun = this.#tasks.get(event.task) ?? this.#now;
    this.#now = this.mark(event);
    this.#tasks.set(event.task, this.#now);
    if (event.event === "model_reply" || event.event === "model_error") this.#releases.push(this.#now);
    return Math.max(0, this.#now - begun);
  }
}
