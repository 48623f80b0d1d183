import { summarizeJournal } from "@graph/runtime";
import type { Query } from "./database.ts";
import { readEvents } from "./journal.ts";
import { decodeName } from "./keys.ts";

/** Gives the runs of a schema of version 1 what version 2 keeps beside their journals. Call it in a transaction. */
export async function upgradeRuns(query: Query): Promise<void> {
  for (const { id } of await query<{ id: string }>(
    "SELECT id FROM $.runs WHERE status IN ('running', 'paused')",
  )) {
    const { waitingSince = null } = summarizeJournal(await readEvents(query, decodeName(id), 0, Infinity));
    await query("UPDATE $.runs SET waiting_since = $2 WHERE id = $1", id, waitingSince);
  }
}
