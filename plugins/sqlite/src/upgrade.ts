import { summarizeJournal } from "@graph/runtime";
import type { Database } from "./database.ts";
import { splitRows } from "./journal.ts";
import { decodeName } from "./names.ts";

/** Gives the runs of a file of version 2 what version 3 keeps beside their journals. Call it in a transaction. */
export function upgradeRuns(database: Database): void {
  for (const { id, status } of database.rows<{ id: string; status: string }>("SELECT id, status FROM runs")) {
    const { waitingSince = null } = summarizeJournal(splitRows(database, decodeName(id)));
    if (status === "running" || status === "paused")
      database.run("UPDATE runs SET waiting_since = ? WHERE id = ?", waitingSince, id);
  }
}
