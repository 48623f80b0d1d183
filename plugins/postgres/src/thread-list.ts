import type { NewRun, StoredThread, ThreadQuery } from "@graph/runtime";
import { Conditions } from "./conditions.ts";
import { decodeName, encodeName } from "./keys.ts";
import type { Query } from "./query.ts";

export async function listThread(
  query: Query,
  { namespace, thread, graph, createdAt }: NewRun,
): Promise<void> {
  if (thread === undefined) return;
  await query(
    `INSERT INTO $.thread_list VALUES ($1, $2, $3, $4)
      ON CONFLICT (namespace, thread) DO UPDATE SET graph = $3, updated_at = $4`,
    ...[namespace, thread, graph].map(encodeName),
    createdAt,
  );
}

export async function findThreads(query: Query, asked: ThreadQuery): Promise<StoredThread[]> {
  const { after } = asked;
  const where = new Conditions(asked.limit)
    .add("namespace = ?", asked.namespace)
    .add("thread = ?", asked.thread)
    .add("graph = ?", asked.graph)
    .add("(updated_at, thread, namespace) < (?, ?, ?)", after?.updatedAt, after?.thread, after?.namespace);
  const rows = await query<StoredThread>(
    `SELECT namespace, thread, graph, updated_at AS "updatedAt" FROM $.thread_list WHERE ${where}
      ORDER BY updated_at DESC, thread DESC, namespace DESC LIMIT $1`,
    ...where.values,
  );
  return rows.map(({ namespace, thread, graph, updatedAt }) => {
    return {
      namespace: decodeName(namespace),
      thread: decodeName(thread),
      graph: decodeName(graph),
      updatedAt,
    };
  });
}
