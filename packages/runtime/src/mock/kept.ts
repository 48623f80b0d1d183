import type { JsonObject } from "@graph/spec/json";
import type { JournalEvent } from "../events.ts";

/** The script that a run was last given, if it ever had one. */
export function keptScript(journal: readonly JournalEvent[]): JsonObject | undefined {
  return journal.findLast((event): event is JournalEvent & { mock: JsonObject } => "mock" in event)?.mock;
}
