import { GraphError, messageOf } from "@graph/spec/errors";
import { divert, note, warn } from "../print/streams.ts";

/** npm passes on the Ctrl-C that the terminal has sent already, so one press can arrive twice. */
export const SAME_PRESS_MS = 200;

/**
 * Runs work that includes a graph's own code, for the rest of the process's life.
 * Ctrl-C aborts the signal. Whatever must stop the work at once rejects, and leaves the caller to close the runtime.
 */
export function supervise<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const cancel = new AbortController();
  divert(process.stdout);
  return new Promise((resolve, reject) => {
    const stop = (code: string, message: string): void => reject(new GraphError(code, message));
    let pressedAt: number | undefined;
    process.on("SIGINT", () => {
      if (pressedAt === undefined) {
        pressedAt = performance.now();
        note("Cancelling. Press Ctrl-C again to stop at once.", "yellow");
        cancel.abort();
      } else if (performance.now() - pressedAt > SAME_PRESS_MS)
        stop("interrupted", "Stopped by a second Ctrl-C.");
    });
    for (const name of ["SIGTERM", "SIGHUP"])
      process.on(name, () => stop("interrupted", `Stopped by ${name}.`));

    process.on("unhandledRejection", (reason) =>
      warn("unhandled-rejection", `A promise that nothing awaits was rejected: ${messageOf(reason)}`),
    );
    // Whoever threw may never finish its node.
    process.on("uncaughtException", (error) =>
      stop("uncaught-exception", `Code threw outside of any node's call: ${messageOf(error)}`),
    );
    process.on("beforeExit", () =>
      stop("stalled", "The graph's code awaits a promise that nothing can settle."),
    );
    work(cancel.signal).then(resolve, reject);
  });
}
