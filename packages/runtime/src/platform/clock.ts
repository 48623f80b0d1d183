/** The time that a run goes by. Tests of graphs have one that skips the waiting. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls `ring` once it is `due`, and never at once. Gives the function that calls it off. */
  at(due: number, ring: () => void): () => void;
}

/** A longer `setTimeout` overflows and fires at once. */
const LONGEST_TIMEOUT = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  at(due, ring) {
    const wait = (): ReturnType<typeof setTimeout> =>
      setTimeout(check, Math.max(0, Math.min(due - Date.now(), LONGEST_TIMEOUT)));
    const check = (): void => {
      if (Date.now() >= due) ring();
      else timer = wait();
    };
    let timer = wait();
    return () => clearTimeout(timer);
  },
};

/** Rejects as soon as `signal` aborts. */
export function sleep(clock: Clock, milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const onAbort = (): void => {
      stop();
      reject(signal.reason);
    };
    const stop = clock.at(clock.now() + milliseconds, () => {
      signal.removeEventListener("abort", onAbort);
      resolve();
    });
    signal.addEventListener("abort", onAbort, { once: true });
  });
}
