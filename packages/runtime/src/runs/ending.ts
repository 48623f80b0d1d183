import type { ErrorInfo } from "@graph/spec/errors";
import { callListener } from "../driver/emitter.ts";
import { type EndStatus, isLive, type RunEvent } from "../events.ts";
import type { Lease } from "../extensions/store.ts";
import type { Engine } from "./engine.ts";
import type { DriveOptions } from "./options.ts";
import { findRun } from "./reading.ts";

/** Ends a held run with these events, the last of which is `run_end`. It replays nothing, so it needs none of the run's code. */
export async function endUnreplayed(
  engine: Engine,
  lease: Lease,
  options: DriveOptions,
  events: readonly RunEvent[],
): Promise<void> {
  const { id, graph, thread, length } = await findRun(engine, lease.id);
  const { status, at } = events.at(-1) as { status: EndStatus; at: number };
  await engine.store.append(
    lease,
    length,
    events.filter((event) => !isLive(event)),
    { progress: { status, updatedAt: at }, takeovers: 0, waitingSince: null },
  );
  const heard = { id, graph, thread, state: {}, isRelayed: false, note() {}, noted: () => undefined };
  let position = length;
  for (const event of events) {
    if (!isLive(event)) position++;
    for (const listener of engine.listeners(options)) callListener(listener, event, { ...heard, position });
  }
}

/** Fails a held run where its journal stands. A resume does the work that was in flight again. */
export function giveUp(
  engine: Engine,
  lease: Lease,
  error: ErrorInfo,
  options: DriveOptions = {},
): Promise<void> {
  const at = engine.now();
  return endUnreplayed(engine, lease, options, [
    { event: "give_up", at, error },
    { event: "run_end", at, status: "failed", error },
  ]);
}
