import { type InboxMessage, storeErrors } from "@graph/runtime";
import type { Database } from "./database.ts";
import { encodeName } from "./names.ts";
import { findRun, wakeBy } from "./runs.ts";

/** Call it in a transaction. */
export function postMessage(database: Database, id: string, message: InboxMessage): boolean {
  if (!findRun(database, id)) throw storeErrors.unknownRun(id);
  const inserted = database.run(
    `INSERT INTO inbox (run, key, message, position)
      VALUES (?1, ?2, ?3, 1 + coalesce((SELECT max(position) FROM inbox WHERE run = ?1), 0)) ON CONFLICT DO NOTHING`,
    encodeName(id),
    encodeName(message.key),
    JSON.stringify(message),
  );
  if (inserted > 0) wakeBy(database, id, message.at);
  return inserted > 0;
}

export function readInbox(database: Database, id: string, after: number): InboxMessage[] {
  return database
    .rows<{ message: string }>(
      "SELECT message FROM inbox WHERE run = ? AND position > ? ORDER BY position",
      encodeName(id),
      after,
    )
    .map(({ message }) => JSON.parse(message));
}

export function removeInbox(database: Database, id: string): void {
  database.run("DELETE FROM inbox WHERE run = ?", encodeName(id));
}
