import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import { callListener } from "../driver/emitter.ts";
import { isLive, type RunEvent } from "../events.ts";
import type { Lease, StoredRun } from "../extensions/store.ts";
import type { ThreadEntry } from "../extensions/writes.ts";
import { startOf } from "../scheduler/replay.ts";
import { isAlive } from "../stores/memory-search.ts";
import { unfinishedEntry } from "../turns/entry.ts";
import { loggedIn } from "../turns/stored.ts";
import type { Engine } from "./engine.ts";
import type { DriveOptions } from "./options.ts";
import { findRun, planOf } from "./reading.ts";

/** What the run leaves on its thread. Its credentials stay as the journal has them, so it is stored as it is. */
async function entryFromJournal(
  engine: Engine,
  stored: StoredRun,
  { status, error }: RunEvent & { event: "run_end" },
): Promise<ThreadEntry | undefined> {
  // One that has failed already has left its turn, and no longer has the thread.
  if (stored.thread === undefined || !isAlive(stored)) return undefined;
  const { id } = stored;
  try {
    const journal = await engine.store.events(id);
    const { version, mock } = startOf(id, journal);
    if (mock && version < 2) return undefined;
    const { log, events } = await loggedIn(engine.store, id, journal, { reveal: (text) => text });
    const isRepeat = journal.some(({ event }) => event === "run_end");
    const plan = await planOf(engine, stored);
    return unfinishedEntry({ id, plan, start: startOf(id, events), log, status, error, isRepeat });
  } catch (thrown) {
    // A run that cannot be read must still be able to end.
    if (GraphError.is(thrown) && /^(corrupt-journal|newer-version)$/.test(thrown.code)) return undefined;
    throw thrown;
  }
}

/** Ends a held run with these events, the last of which is `run_end`. It replays nothing, so it needs none of the run's code. */
export async function endUnreplayed(
  engine: Engine,
  lease: Lease,
  options: DriveOptions,
  events: readonly RunEvent[],
): Promise<void> {
  const stored = await findRun(engine, lease.id);
  const { id, graph, thread, length } = stored;
  const end = events.at(-1) as RunEvent & { event: "run_end" };
  const { status, at } = end;
  const entry = await entryFromJournal(engine, stored, end);
  await engine.store.append(
    lease,
    length,
    events.filter((event) => !isLive(event)),
    {
      progress: { status, updatedAt: at },
      takeovers: 0,
      endsReservations: true,
      waitingSince: null,
      ...(entry && { thread: entry }),
    },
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
