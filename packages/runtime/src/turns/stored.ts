import type { JournalEvent } from "../events.ts";
import type { Store } from "../extensions/store.ts";
import { mapData } from "../secrets/events.ts";
import { type Revealer, restore } from "../stores/restore.ts";
import { TurnLog } from "./log.ts";

const NEEDED = /^(run_start|prompt|tool_call|tool_result|wait|answer|result|condition)$/;

/** The log of a stored journal, and those of its events that it was made from, with their large values. */
export async function loggedIn(
  store: Store,
  id: string,
  journal: readonly JournalEvent[],
  revealer: Revealer,
): Promise<{ log: TurnLog; events: JournalEvent[] }> {
  const needed = journal.filter(({ event }) => NEEDED.test(event));
  const events = await restore(store, { id }, needed, revealer, mapData);
  const log = new TurnLog(id);
  for (const event of events) log.hear(event);
  return { log, events };
}
