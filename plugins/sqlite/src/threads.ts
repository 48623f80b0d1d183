import { type NewRun, storeErrors, type ThreadEntry } from "@graph/runtime";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";

const ON_THREAD = "WHERE namespace = ? AND thread = ?";

export function assertThreadFree(database: Database, { id, namespace, thread }: NewRun): void {
  if (thread === undefined) return;
  const occupant = database.row<{ id: string }>(
    `SELECT id FROM runs ${ON_THREAD} AND status IN ('running', 'paused') AND id != ?`,
    ...[namespace, thread, id].map(encodeName),
  );
  if (occupant) throw storeErrors.threadBusy(thread, decodeName(occupant.id));
}

export function assertThreadUnchanged(database: Database, { namespace, thread, threadLength }: NewRun): void {
  if (thread !== undefined && lengthOf(database, namespace, thread) !== threadLength)
    throw storeErrors.threadBusy(thread);
}

export function extendThread(database: Database, { namespace, thread }: NewRun, entry: ThreadEntry): void {
  if (thread === undefined) return;
  database.run(
    "INSERT INTO threads VALUES (?, ?, ?, ?)",
    encodeName(namespace),
    encodeName(thread),
    lengthOf(database, namespace, thread),
    JSON.stringify(entry),
  );
}

export function readThread(
  database: Database,
  namespace: string,
  thread: string,
  length: number,
): ThreadEntry[] {
  return database
    .rows<{ entry: string }>(
      `SELECT entry FROM threads ${ON_THREAD} AND position < ? ORDER BY position`,
      encodeName(namespace),
      encodeName(thread),
      length,
    )
    .map(({ entry }) => JSON.parse(entry));
}

function lengthOf(database: Database, namespace: string, thread: string): number {
  const last = database.row<{ position: number }>(
    `SELECT position FROM threads ${ON_THREAD} ORDER BY position DESC LIMIT 1`,
    encodeName(namespace),
    encodeName(thread),
  );
  return last ? last.position + 1 : 0;
}
