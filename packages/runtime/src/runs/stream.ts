import type { RunEvent } from "../events.ts";
import type { RunResult } from "../result.ts";
import type { DriveOptions } from "./options.ts";

export type StreamEvent<Result = RunResult> = RunEvent | { event: "end"; at: number; result: Result };

/** A run's events as they happen, then its result. Leaving the loop early cancels the run. */
export async function* streamRun<Result>(
  options: DriveOptions,
  drive: (options: DriveOptions) => Promise<Result>,
): AsyncGenerator<StreamEvent<Result>, void> {
  const left = new AbortController();
  let queued: RunEvent[] = [];
  let isOver = false;
  let wake = (): void => {};

  const result = drive({
    signal: options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal,
    onEvent(event, run) {
      if (!left.signal.aborted) queued.push(event);
      wake();
      return options.onEvent?.(event, run);
    },
  });
  const settle = (): void => {
    isOver = true;
    wake();
  };
  const over = result.then(settle, settle);

  try {
    while (queued.length > 0 || !isOver) {
      if (queued.length === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      const events = queued;
      queued = [];
      yield* events;
    }
    yield { event: "end", at: Date.now(), result: await result };
  } finally {
    left.abort();
    await over;
  }
}
