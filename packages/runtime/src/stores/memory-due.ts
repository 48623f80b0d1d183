import type { DueQuery, StoredRun } from "../extensions/store.ts";
import { compareText } from "./memory-search.ts";

const dueAt = (run: StoredRun): number => (run.status === "running" ? run.updatedAt : (run.wakeAt as number));
const compare = (a: StoredRun, b: StoredRun): number => dueAt(a) - dueAt(b) || compareText(a.id, b.id);

/** The memory store's index of the runs that nobody holds. A run must not change while it is in here. */
export class DueIndex {
  readonly #running: StoredRun[] = [];
  readonly #paused: StoredRun[] = [];

  add(run: StoredRun): void {
    const runs = this.#listFor(run);
    runs?.splice(countUpTo(runs, run), 0, run);
  }

  delete(run: StoredRun): void {
    const runs = this.#listFor(run);
    runs?.splice(countUpTo(runs, run) - 1, 1);
  }

  page({ now, limit, after }: DueQuery): { runs: StoredRun[]; next?: number } {
    const ripe = countWhile(this.#paused, (run) => dueAt(run) <= now);
    const take = (runs: StoredRun[], end: number): StoredRun[] => {
      const start = after ? countUpTo(runs, after) : 0;
      return runs.slice(start, Math.min(start + limit, end));
    };
    const runs = [...take(this.#running, Infinity), ...take(this.#paused, ripe)].sort(compare);
    return { runs: runs.slice(0, limit).map((run) => ({ ...run })), next: this.#paused[ripe]?.wakeAt };
  }

  #listFor({ status, wakeAt, executor }: StoredRun): StoredRun[] | undefined {
    if (executor !== undefined) return undefined;
    if (status === "running") return this.#running;
    return status === "paused" && wakeAt !== undefined ? this.#paused : undefined;
  }
}

const countUpTo = (runs: StoredRun[], last: StoredRun): number =>
  countWhile(runs, (run) => compare(run, last) <= 0);

/** A binary search. */
function countWhile(runs: StoredRun[], holds: (run: StoredRun) => boolean): number {
  let [low, high] = [0, runs.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(runs[middle] as StoredRun)) low = middle + 1;
    else high = middle;
  }
  return low;
}
