import type { Erased, StoredRun } from "@graph/runtime";
import { releaseChunks } from "./chunks.ts";
import type { Database } from "./database.ts";
import { removeInbox } from "./inbox.ts";
import { removeEvents } from "./journal.ts";
import { forgetThread, releaseRun } from "./memory.ts";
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
export function eraseThread(
  database: Database,
  namespace: string,
  thread: string,
  withMemory = false,
): Erased {
  const names = [namespace, thread].map(encodeName);
  let runs = 0;
  for (const column of ["thread", "from_thread"])
    runs += eraseRuns(database, `namespace = ? AND ${column} = ?`, names);
  database.run("DELETE FROM threads WHERE namespace = ? AND thread = ?", ...names);
  const threads = database.run("DELETE FROM thread_list WHERE namespace = ? AND thread = ?", ...names);
  releaseChunks(database, namespace, `thread ${thread}`);
  return { runs, threads, memoryWrites: withMemory ? forgetThread(database, namespace, thread) : 0 };
}

/** Call it in a transaction. */
export function eraseNamespace(database: Database, namespace: string): Erased {
  const name = encodeName(namespace);
  const writes = "DELETE FROM memory_writes WHERE memory IN (SELECT id FROM memories WHERE namespace = ?)";
  const memoryWrites = database.run(`${writes} AND until IS NULL`, name);
  database.run(writes, name);
  // The index leaves out the default namespace, and is used only by a statement that does too.
  const condition = name === "default" ? "namespace = ?" : "namespace = ? AND namespace != 'default'";
  const runs = eraseRuns(database, condition, [name]);
  const threads = database.run("DELETE FROM thread_list WHERE namespace = ?", name);
  for (const table of ["chunk_parts", "uploads"])
    database.run(`DELETE FROM ${table} WHERE chunk IN (SELECT id FROM chunks WHERE namespace = ?)`, name);
  for (const table of ["threads", "memories", "chunk_owners", "chunks", "records"])
    database.run(`DELETE FROM ${table} WHERE namespace = ?`, name);
  return { runs, threads, memoryWrites };
}

function eraseRuns(database: Database, condition: string, names: string[]): number {
  const runs = database.rows<{ id: string }>(`SELECT id FROM runs WHERE ${condition}`, ...names);
  for (const { id } of runs) eraseRun(database, findRun(database, decodeName(id)) as StoredRun);
  return runs.length;
}
