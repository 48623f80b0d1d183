import type { Clock } from "../platform/clock.ts";

/** Timers by key, at times on the calendar. */
export class Alarms<Key> {
  readonly #clock: Clock;
  readonly #stops = new Map<Key, () => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Replaces the key's alarm. Without `due`, there is none. */
  set(key: Key, due: number | undefined, ring: () => void): void {
    this.#stops.get(key)?.();
    this.#stops.delete(key);
    if (due === undefined) return;
    const stop = this.#clock.at(due, () => {
      this.#stops.delete(key);
      ring();
    });
    this.#stops.set(key, stop);
  }

  clear(): void {
    for (const stop of this.#stops.values()) stop();
    this.#stops.clear();
  }
}

/** After timers and I/O have had their turn, which a resolved promise does not give them. */
export function afterEventLoopTurn(callback: () => void): void {
  if (typeof setImmediate === "function") setImmediate(callback);
  else setTimeout(callback, 0);
}
