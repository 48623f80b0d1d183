import type { Kind } from "./progress.ts";

const REPORT_MS = 60_000;

const counted = (count: number, noun: string): string[] =>
  count === 0 ? [] : [`${count} ${noun}${count === 1 ? "" : "s"}`];

/** Counts what a source has dropped, and logs it: at once, and then at most once a minute. */
export class Dropped {
  readonly total: Record<Kind, number> = { speech: 0, frame: 0 };
  readonly #who: string;
  readonly #log: (line: string) => void;
  #reported = { ...this.total };
  #timer: NodeJS.Timeout | undefined;

  constructor(who: string, log: (line: string) => void) {
    this.#who = who;
    this.#log = log;
  }

  add(kind: Kind, count: number): void {
    this.total[kind] += count;
    if (!this.#timer) this.#report();
  }

  close(): void {
    this.#report();
    clearTimeout(this.#timer);
  }

  #report(): void {
    const since = (kind: Kind): number => this.total[kind] - this.#reported[kind];
    const lost = [...counted(since("speech"), "utterance"), ...counted(since("frame"), "frame")];
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (lost.length === 0) return;
    this.#log(`${this.#who} has fallen behind, so the oldest input was dropped: ${lost.join(" and ")}.`);
    this.#reported = { ...this.total };
    this.#timer = setTimeout(() => this.#report(), REPORT_MS);
  }
}
