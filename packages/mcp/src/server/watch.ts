import type { RunEvent, RunResult, Wait } from "@graph/runtime";

export const LONGEST_TIMER_MS: number = 2 ** 31 - 1;
/** Questions that open together are asked together, and each look at a run costs a replay. */
const GATHER_MS = 100;
const MAY_CLOSE_WAITS: ReadonlySet<string> = new Set(["result", "failure", "aborted", "skipped", "wake"]);

/** Sleeps until a run stops, or its questions may have changed. */
export class Watch {
  /** The questions that were open at the last look. */
  open: readonly Wait[] = [];
  #alarm = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;

  hear(event: RunEvent): void {
    const closesOne =
      MAY_CLOSE_WAITS.has(event.event) &&
      "node" in event &&
      this.open.some(({ node }) => node === event.node || node.startsWith(`${event.node}/`));
    if (closesOne || event.event === "wait" || event.event === "answer") this.wakeSoon();
  }

  wakeSoon(): void {
    this.wakeIn(GATHER_MS);
  }

  /** Unless it is to wake sooner. */
  wakeIn(ms: number): void {
    const dueAt = performance.now() + ms;
    if (dueAt >= this.#dueAt || this.#alarm.signal.aborted) return;
    clearTimeout(this.#timer);
    this.#dueAt = dueAt;
    this.#timer = setTimeout(() => this.#alarm.abort(), Math.min(ms, LONGEST_TIMER_MS));
  }

  /** What `wait` gives, or undefined if it is time to look at the run. */
  async sleep(wait: (signal: AbortSignal) => Promise<RunResult>): Promise<RunResult | undefined> {
    const { signal } = this.#alarm;
    try {
      return await wait(signal);
    } catch (error) {
      if (!signal.aborted) throw error;
      this.#dueAt = Infinity;
      this.#alarm = new AbortController();
      return undefined;
    }
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#dueAt = -Infinity;
  }
}
