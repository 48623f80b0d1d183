import type { RunEvent } from "../events.ts";
import { Reader } from "../following/reader.ts";
import type { RunResult } from "../result.ts";
import type { Engine } from "./engine.ts";
import type { DriveOptions } from "./options.ts";

export type StreamEvent<Result = RunResult> = RunEvent | { event: "end"; at: number; result: Result };

/** A run's events as they happen, then its result. Leaving the loop early cancels the run. */
export async function* streamRun<Result>(
  engine: Engine,
  options: DriveOptions,
  drive: (options: DriveOptions) => Promise<Result>,
): AsyncGenerator<StreamEvent<Result>, void> {
  const left = new AbortController();
  let id = "";
  let isOver = false;
  const reader = new Reader(engine.store);

  const result = drive({
    signal: options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal,
    onEvent(event, run) {
      ({ id } = run);
      reader.add(event, run.position);
      return options.onEvent?.(event, run);
    },
  });
  const settle = (): void => {
    isOver = true;
    reader.notify();
  };
  const over = result.then(settle, settle);

  try {
    for (;;) {
      const wasOver = isOver;
      const events = await reader.take(id);
      for (const { event } of events) yield event;
      if (events.length > 0) continue;
      if (wasOver) break;
      await reader.sleep();
    }
    yield { event: "end", at: Date.now(), result: await result };
  } catch (error) {
    // A store that is closed has errors of its own.
    if (reader.position < reader.length) engine.assertOpen();
    throw error;
  } finally {
    left.abort();
    await over;
  }
}
