import type { RunEvent } from "../events.ts";
import { Reader } from "../following/reader.ts";
import type { RunResult } from "../result.ts";
import { restoreEvents } from "../stores/reading.ts";
import type { Engine } from "./engine.ts";
import type { DriveOptions } from "./options.ts";

export type StreamEvent<Result = RunResult> = RunEvent | { event: "end"; at: number; result: Result };

/** A run's events as they happen, then its result. Leaving the loop early cancels the run. */
export async function* streamRun<Result>(
  engine: Engine,
  options: DriveOptions,
  drive: (options: DriveOptions) => Promise<Result>,
): AsyncGenerator<StreamEvent<Result>, void> {
  const { store } = engine;
  const left = new AbortController();
  let id = "";
  let isOver = false;
  const reader = new Reader(async (after, limit) => {
    engine.assertOpen();
    return restoreEvents(store, id, await store.events(id, after, limit));
  });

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
      const events = await reader.take();
      for (const { event } of events) yield event;
      if (events.length > 0) continue;
      if (wasOver) break;
      await reader.sleep();
    }
    yield { event: "end", at: Date.now(), result: await result };
  } finally {
    left.abort();
    await over;
  }
}
