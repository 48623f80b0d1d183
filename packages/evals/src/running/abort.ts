import { GraphError } from "@graph/spec/errors";

/** Rejects as soon as `signal` aborts, even if the work never ends. */
export function unlessAborted<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const stop = (): void => reject(signal.reason);
    signal.addEventListener("abort", stop);
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", stop));
  });
}

/** Rejects with `timeout` after this much real time. */
export function inTime<Result>(milliseconds: number, what: string, work: Promise<Result>): Promise<Result> {
  const message = `${what} had not ended after ${milliseconds / 1000} s.`;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new GraphError("timeout", message)),
      Math.min(milliseconds, 2 ** 31 - 1),
    );
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
