import type { NewRun, StoredThread, ThreadQuery } from "@graph/runtime";
import { Conditions, limitOf } from "./conditions.ts";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";

export function listThread(database: Database, { namespace, thread, graph, createdAt }: NewRun): void {
  if (thread === undefined) return;
  const names = [namespace, thread, graph].map(encodeName);
  database.run("INSERT OR REPLACE INTO thread_list VALUES (?, ?, ?, ?)", ...names, createdAt);
}

export function findThreads(
  database: Database,
  { namespace, thread, graph, after, limit }: ThreadQuery,
): StoredThread[] {
  const where = new Conditions()
    .add("namespace = ?", namespace)
    .add("thread = ?", thread)
    .add("graph = ?", graph)
    .add("(updated_at, namespace, thread) < (?, ?, ?)", after?.updatedAt, after?.namespace, after?.thread);
  const sql = `SELECT namespace, thread, graph, updated_at AS updatedAt FROM thread_list WHERE ${where}
    ORDER BY updated_at DESC, namespace DESC, thread DESC LIMIT ?`;
  return database.rows<StoredThread>(sql, ...where.parameters, limitOf(limit)).map((row) => ({
    namespace: decodeName(row.namespace),
    thread: decodeName(row.thread),
    graph: decodeName(row.graph),
    updatedAt: row.updatedAt,
  }));
}
