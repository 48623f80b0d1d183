import type { Erased } from "@graph/runtime";
import { releaseChunks } from "./chunks.ts";
import { decodeName, encodeName, lock } from "./keys.ts";
import { forgetThread, releaseRun } from "./memory.ts";
import type { Query } from "./query.ts";
import { endReservationsOfErased } from "./reservations.ts";
import { removeUnusedPlan } from "./runs.ts";

const OF_MEMORIES = "memory IN (SELECT id FROM $.memories WHERE namespace = $1)";

/** Call it in a transaction. */
export async function eraseThread(
  query: Query,
  namespace: string,
  thread: string,
  withMemory = false,
): Promise<Erased> {
  const names = [namespace, thread].map(encodeName);
  const runs = await eraseRuns(query, namespace, "(thread = $2 OR from_thread = $2)", thread);
  for (const id of runs) await releaseRun(query, { id, namespace });
  await query("DELETE FROM $.threads WHERE namespace = $1 AND thread = $2", ...names);
  const threads = await removed(query, "thread_list WHERE namespace = $1 AND thread = $2", ...names);
  await releaseChunks(query, namespace, [`thread ${thread}`]);
  const memoryWrites = withMemory ? await forgetThread(query, namespace, thread) : 0;
  return { runs: runs.length, threads, memoryWrites };
}

/** Call it in a transaction. */
export async function eraseNamespace(query: Query, namespace: string): Promise<Erased> {
  const name = encodeName(namespace);
  const runs = await eraseRuns(query, namespace, "true");
  // An upload belongs to no run, so only this keeps it from coming between the statements.
  await lock(query, "chunks", namespace);
  const memoryWrites = await removed(query, `memory_writes WHERE ${OF_MEMORIES} AND until IS NULL`, name);
  for (const table of ["memory_writes", "memory_readers"])
    await query(`DELETE FROM $.${table} WHERE ${OF_MEMORIES}`, name);
  await query(
    "DELETE FROM $.chunk_parts WHERE chunk IN (SELECT id FROM $.chunks WHERE namespace = $1)",
    name,
  );
  const threads = await removed(query, "thread_list WHERE namespace = $1", name);
  for (const table of ["threads", "memories", "uploads", "chunk_owners", "chunks", "records"])
    await query(`DELETE FROM $.${table} WHERE namespace = $1`, name);
  return { runs: runs.length, threads, memoryWrites };
}

async function removed(query: Query, rows: string, ...names: string[]): Promise<number> {
  const sql = `WITH gone AS (DELETE FROM $.${rows} RETURNING 1) SELECT count(*) FROM gone`;
  return Number((await query<{ count: string }>(sql, ...names))[0]?.count);
}

/**
 * Gives their ids. No run of the namespace is created until the transaction ends, and the steps that are in flight end
 * before their runs go, so the statements that follow see all that was written.
 */
async function eraseRuns(
  query: Query,
  namespace: string,
  condition: string,
  ...names: string[]
): Promise<string[]> {
  await lock(query, "namespace", namespace);
  const runs = await query<{ id: string; hash: string }>(
    `DELETE FROM $.runs WHERE namespace = $1 AND ${condition} RETURNING id, plan_hash AS hash`,
    ...[namespace, ...names].map(encodeName),
  );
  for (const hash of new Set(runs.map((run) => run.hash).sort())) await removeUnusedPlan(query, hash);
  await endReservationsOfErased(query, namespace);
  return runs.map(({ id }) => decodeName(id));
}
