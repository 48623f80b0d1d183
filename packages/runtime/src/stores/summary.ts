import type { JournalEvent } from "../events.ts";

/** What a run's record says of its journal. A store's migration gives it to the runs that were stored without it. */
export function summarizeJournal(journal: Iterable<JournalEvent>): { waitingSince?: number } {
  // A wait whose work was stopped is still in here, which costs a reader of the inbox one needless look.
  const waits = new Map<string, number>();
  for (const event of journal) {
    if (event.event === "wait" && !waits.has(event.id)) waits.set(event.id, event.at);
    else if (event.event === "answer") waits.delete(event.id);
  }
  return { waitingSince: waits.values().next().value };
}
