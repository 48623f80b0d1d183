import { type Lease, type NewRun, type Plan, type StoredRun, storeErrors } from "@graph/runtime";
import { decodeName, encodeName, encodeOptional, lock, lockShared } from "./keys.ts";
import { releaseRun } from "./memory.ts";
import { prepared, type Query } from "./query.ts";
import { IS_ALIVE } from "./session.ts";

/** A field that the run lacks is null, and so is a cost that is not known. */
export type RunRow = Record<keyof StoredRun, string | number | null>;

export const COLUMNS = `id, graph, plan_hash AS "planHash", namespace, thread, thread_length AS "threadLength",
  created_at AS "createdAt", status, updated_at AS "updatedAt", wake_at AS "wakeAt", executor, length, takeovers,
  waiting_since AS "waitingSince", mode, file, fork_of AS "forkOf", from_thread AS "fromThread", cost,
  worked_ms AS "workedMs", model_calls AS "modelCalls"`;
const NAMES = new Set(["id", "graph", "planHash", "namespace", "thread", "file", "forkOf", "fromThread"]);

/** Tokens come from callers too, and one that is no UUID must only fail to match. */
export const HELD = "id = $1 AND lease::text = $2";

/** Call it in a transaction. False if an earlier try has done it. */
export async function insertRun(
  query: Query,
  run: NewRun,
  plan: Plan,
  { token, holder }: { token: string; holder: string },
): Promise<boolean> {
  const [id, hash] = [encodeName(run.id), encodeName(run.planHash)];
  const inserted = await query(
    prepared(`INSERT INTO $.runs (id, graph, plan_hash, namespace, thread, thread_length, executor, status, created_at,
      updated_at, length, holder, lease, mode, file, fork_of, from_thread)
      VALUES ($1, $2, $3, $4, $5, $6, $7, 'running', $8, $8, 0, $9, $10, $11, $12, $13, $14)
      ON CONFLICT (id) DO NOTHING RETURNING 1`),
    ...[id, encodeName(run.graph), hash, encodeName(run.namespace)],
    encodeOptional(run.thread),
    ...[run.threadLength, run.executor ?? null, run.createdAt, holder, token, run.mode],
    ...[run.file, run.forkOf, run.fromThread].map(encodeOptional),
  );
  if (inserted.length === 0) {
    if ((await query(`SELECT 1 FROM $.runs WHERE ${HELD}`, id, token)).length > 0) return false;
    throw storeErrors.runExists(run.id);
  }
  // Or else an erasure could miss this run, or the removal of the plan's last run take the plan from under it.
  await lockShared(query, ["namespace", run.namespace], ["plan", hash]);
  if ((await query("SELECT 1 FROM $.plans WHERE hash = $1", hash)).length === 0)
    await query("INSERT INTO $.plans VALUES ($1, $2) ON CONFLICT DO NOTHING", hash, JSON.stringify(plan));
  return true;
}

/** The lease is replaced only if it is still the one that was found dead. */
export async function takeLease(query: Query, { id, token }: Lease, holder: string): Promise<boolean> {
  const name = encodeName(id);
  const [run] = await query<{ lease: string | null; isHeld: boolean }>(
    `SELECT lease, EXISTS (SELECT 1 FROM $.holders WHERE holders.id = holder
      AND CASE WHEN holders.id = holder THEN ${IS_ALIVE} END) AS "isHeld" FROM $.runs WHERE id = $1`,
    name,
  );
  if (!run) throw storeErrors.unknownRun(id);
  if (run.isHeld) return run.lease === token;
  const taken = await query(
    "UPDATE $.runs SET holder = $2, lease = $3 WHERE id = $1 AND lease IS NOT DISTINCT FROM $4 RETURNING 1",
    ...[name, holder, token, run.lease],
  );
  return taken.length > 0;
}

export function dropLease(query: Query, { id, token }: Lease): Promise<unknown> {
  return query(
    prepared(`UPDATE $.runs SET holder = NULL, lease = NULL WHERE ${HELD}`),
    encodeName(id),
    token,
  );
}

export async function findRun(query: Query, id: string): Promise<StoredRun | undefined> {
  const [row] = await query<RunRow>(`SELECT ${COLUMNS} FROM $.runs WHERE id = $1`, encodeName(id));
  return row && runOf(row);
}

export async function findPlan(query: Query, hash: string): Promise<Plan | undefined> {
  const [row] = await query<{ plan: string }>("SELECT plan FROM $.plans WHERE hash = $1", encodeName(hash));
  return row && JSON.parse(row.plan);
}

/** Call it in a transaction. False if the lease does not hold the run. */
export async function removeRun(query: Query, { id, token }: Lease): Promise<boolean> {
  const sql = `DELETE FROM $.runs WHERE ${HELD} RETURNING plan_hash AS hash, namespace`;
  const [run] = await query<{ hash: string; namespace: string }>(sql, encodeName(id), token);
  if (!run) return false;
  await removeUnusedPlan(query, run.hash);
  await releaseRun(query, { id, namespace: decodeName(run.namespace) });
  return true;
}

/** Call it in a transaction, with the hash as it is stored. */
export async function removeUnusedPlan(query: Query, hash: string): Promise<void> {
  await lock(query, "plan", hash);
  await query(
    "DELETE FROM $.plans WHERE hash = $1 AND NOT EXISTS (SELECT 1 FROM $.runs WHERE plan_hash = $1)",
    hash,
  );
}

/** Call it in a transaction. */
export async function assertRoom(
  query: Query,
  { id, namespace }: NewRun,
  maxLive: number | undefined,
): Promise<void> {
  if (maxLive === undefined) return;
  await lock(query, "live runs", namespace);
  const [found] = await query<{ others: string }>(
    "SELECT count(*) AS others FROM $.runs WHERE namespace = $1 AND status = 'running' AND id <> $2",
    ...[namespace, id].map(encodeName),
  );
  if (Number(found?.others) >= maxLive) throw storeErrors.tooManyRuns(maxLive);
}

export function runOf(row: RunRow): StoredRun {
  const run: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(row))
    if (value !== null || field === "cost")
      run[field] = NAMES.has(field) ? decodeName(value as string) : value;
  return run as unknown as StoredRun;
}
