/** A longer `setTimeout` overflows and fires at once. */
const LONGEST_TIMEOUT = 2 ** 31 - 1;

/** Timers by key, at times on the calendar. */
export class Alarms<Key> {
  readonly #timers = new Map<Key, ReturnType<typeof setTimeout>>();

  /** Replaces the key's alarm. Without `due`, there is none. */
  set(key: Key, due: number | undefined, ring: () => void): void {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    if (due === undefined) return;
    const check = (): void => {
      this.#timers.delete(key);
      if (Date.now() >= due) ring();
      else this.set(key, due, ring);
    };
    this.#timers.set(key, setTimeout(check, Math.max(0, Math.min(due - Date.now(), LONGEST_TIMEOUT))));
  }

  clear(): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
  }
}

/** After timers and I/O have had their turn, which a resolved promise does not give them. */
export function afterEventLoopTurn(callback: () => void): void {
  if (typeof setImmediate === "function") setImmediate(callback);
  else setTimeout(callback, 0);
}

/** Rejects as soon as `signal` aborts. */
export function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const onAbort = (): void => {
      clearTimeout(timer);
      reject(signal.reason);
    };
    const timer = setTimeout(() => {
      signal.removeEventListener("abort", onAbort);
      resolve();
    }, milliseconds);
    signal.addEventListener("abort", onAbort, { once: true });
  });
}
