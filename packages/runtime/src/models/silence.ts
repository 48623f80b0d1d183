import { GraphError } from "@graph/spec/errors";
import type { Clock } from "../platform/clock.ts";

const LONGEST_SILENCE_MS = 600_000;

/** Fails `work` once ten minutes have passed since it began or last called `heard`, and aborts the signal that it got. */
export function unlessSilent<T>(
  clock: Clock,
  signal: AbortSignal,
  work: (signal: AbortSignal, heard: () => void) => Promise<T>,
  advice: string = "",
): Promise<T> {
  const controller = new AbortController();
  let lastHeard = clock.now();
  return new Promise((resolve, reject) => {
    const check = (): void => {
      const due = lastHeard + LONGEST_SILENCE_MS;
      if (clock.now() < due) stopTimer = clock.at(due, check);
      else abort(new GraphError("model-silent", `The model gave no output for ten minutes.${advice}`));
    };
    const cleanUp = (): void => {
      stopTimer();
      signal.removeEventListener("abort", onAbort);
    };
    // A provider may ignore its signal, so this does not wait for the work to end.
    const abort = (reason: unknown): void => {
      cleanUp();
      reject(reason);
      controller.abort(reason);
    };
    const onAbort = (): void => abort(signal.reason);
    signal.throwIfAborted();
    let stopTimer = clock.at(lastHeard + LONGEST_SILENCE_MS, check);
    signal.addEventListener("abort", onAbort);
    const heard = (): void => {
      lastHeard = clock.now();
    };
    new Promise<T>((done) => done(work(controller.signal, heard))).then(resolve, reject).finally(cleanUp);
  });
}
