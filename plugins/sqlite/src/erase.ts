import type { StoredRun } from "@graph/runtime";
import { releaseChunks } from "./chunks.ts";
import type { Database } from "./database.ts";
import { locked } from "./faults.ts";
import { removeInbox } from "./inbox.ts";
import { removeEvents } from "./journal.ts";
import { releaseRun } from "./memory.ts";
import { decodeName, encodeName } from "./names.ts";
import { findRun, removeRun } from "./runs.ts";

/** Call it in a transaction. */
export function eraseRun(database: Database, run: StoredRun): void {
  removeEvents(database, run.id);
  removeInbox(database, run.id);
  releaseRun(database, run);
  removeRun(database, run);
}

/** Call it in a transaction. */
export function eraseThread(database: Database, namespace: string, thread: string): void {
  const names = [namespace, thread].map(encodeName);
  for (const column of ["thread", "from_thread"])
    eraseRuns(database, `namespace = ? AND ${column} = ?`, names);
  for (const table of ["threads", "thread_list"])
    database.run(`DELETE FROM ${table} WHERE namespace = ? AND thread = ?`, ...names);
  releaseChunks(database, namespace, `thread ${thread}`);
}

/** Call it in a transaction. */
export function eraseNamespace(database: Database, namespace: string): void {
  const name = encodeName(namespace);
  eraseRuns(database, name === "default" ? "namespace = ?" : "namespace = ? AND namespace != 'default'", [
    name,
  ]);
  database.run(
    "DELETE FROM memory_writes WHERE memory IN (SELECT id FROM memories WHERE namespace = ?)",
    name,
  );
  database.run("DELETE FROM chunk_parts WHERE chunk IN (SELECT id FROM chunks WHERE namespace = ?)", name);
  for (const table of ["threads", "thread_list", "memories", "chunk_owners", "chunks", "records"])
    database.run(`DELETE FROM ${table} WHERE namespace = ?`, name);
}

function eraseRuns(database: Database, condition: string, names: string[]): void {
  for (const { id } of database.rows<{ id: string }>(`SELECT id FROM runs WHERE ${condition}`, ...names))
    eraseRun(database, findRun(database, decodeName(id)) as StoredRun);
}

/** Deleted rows are overwritten in the file, but the log has their earlier pages. If it is in use, later writes replace those. */
export function emptyLog(database: Database): void {
  database.withoutWaiting(() => database.row("PRAGMA store.wal_checkpoint(TRUNCATE)"));
}

/**
 * Leaves nothing that was ever deleted in the file or its log. `secure_delete` alone misses what was freed
 * before it was set, and the copies that rows leave behind when they move between pages.
 */
export function wipe(database: Database): void {
  database.script("VACUUM store");
  // A reader that keeps the log in use makes this report `busy`, where other statements fail.
  if (database.row<{ busy: number }>("PRAGMA store.wal_checkpoint(TRUNCATE)")?.busy)
    throw locked(database.path, "");
}
