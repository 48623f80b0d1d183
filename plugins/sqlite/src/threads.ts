import { type NewRun, type RunChanges, type Store, storeErrors, type Turn } from "@graph/runtime";
import { ownChunks } from "./chunks.ts";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";

/** Part of the migration to version 3. */
export const THREAD_COLUMNS = `
  ALTER TABLE store.threads ADD COLUMN stamp TEXT NOT NULL DEFAULT '';
  ALTER TABLE store.threads ADD COLUMN run TEXT;
  ALTER TABLE store.threads ADD COLUMN rewinds_to INTEGER;
`;

export type Rewinding = Parameters<Store["rewind"]>[3];

const ON_THREAD = "WHERE namespace = ? AND thread = ?";

export function assertThreadFree(
  database: Database,
  { id, namespace, thread }: Pick<NewRun, "id" | "namespace" | "thread">,
): void {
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

function addTurn(database: Database, namespace: string, thread: string, turn: Omit<Turn, "stamp">): void {
  database.run(
    "INSERT INTO threads VALUES (?, ?, ?, ?, hex(randomblob(8)), ?, ?)",
    ...[
      encodeName(namespace),
      encodeName(thread),
      lengthOf(database, namespace, thread),
      JSON.stringify(turn.entry),
    ],
    ...[turn.run === undefined ? null : encodeName(turn.run), turn.rewindsTo ?? null],
  );
}

export function extendThread(
  database: Database,
  { id, namespace, thread }: NewRun,
  changes: RunChanges,
): void {
  if (thread === undefined || !changes.thread) return;
  addTurn(database, namespace, thread, { run: id, entry: changes.thread });
  ownChunks(database, namespace, `thread ${thread}`, changes.threadChunks);
}

export function rewindThread(
  database: Database,
  namespace: string,
  thread: string,
  length: number,
  turn: Rewinding,
): void {
  assertThreadFree(database, { id: "", namespace, thread });
  if (turn && turn.threadLength !== lengthOf(database, namespace, thread))
    throw storeErrors.threadBusy(thread);
  if (length < lengthOf(database, namespace, thread))
    addTurn(database, namespace, thread, { entry: turn?.entry ?? {}, rewindsTo: length });
}

export function readThread(
  database: Database,
  namespace: string,
  thread: string,
  length: number,
  after: number,
): Turn[] {
  return database
    .rows<{ entry: string; stamp: string; run: string | null; rewindsTo: number | null }>(
      `SELECT entry, stamp, run, rewinds_to AS rewindsTo FROM threads ${ON_THREAD}
        AND position >= ? AND position < ? ORDER BY position`,
      ...[encodeName(namespace), encodeName(thread), after, length],
    )
    .map(({ entry, stamp, run, rewindsTo }) => ({
      stamp,
      ...(run !== null && { run: decodeName(run) }),
      entry: JSON.parse(entry),
      ...(rewindsTo !== null && { rewindsTo }),
    }));
}

function lengthOf(database: Database, namespace: string, thread: string): number {
  const last = database.row<{ position: number }>(
    `SELECT position FROM threads ${ON_THREAD} ORDER BY position DESC LIMIT 1`,
    encodeName(namespace),
    encodeName(thread),
  );
  return last ? last.position + 1 : 0;
}
