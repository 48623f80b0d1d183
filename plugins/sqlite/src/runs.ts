import {
  type Lease,
  type NewRun,
  type Plan,
  type RunChanges,
  type StoredRun,
  storeErrors,
} from "@graph/runtime";
import type { Database } from "./database.ts";
import { LENGTH } from "./journal.ts";
import { decodeName, encodeName, encodeOptional } from "./names.ts";

/** A field that the run lacks is null, and so is a cost that is not known. */
export type RunRow = Record<keyof StoredRun, string | number | null>;

export const COLUMNS: string = `id, graph, plan_hash AS planHash, namespace, thread, thread_length AS threadLength,
  created_at AS createdAt, status, updated_at AS updatedAt, wake_at AS wakeAt, executor, ${LENGTH} AS length,
  takeovers, waiting_since AS waitingSince, mode, file, fork_of AS forkOf, from_thread AS fromThread, cost,
  worked_ms AS workedMs, model_calls AS modelCalls`;
const NAMES = new Set(["id", "graph", "planHash", "namespace", "thread", "file", "forkOf", "fromThread"]);

const COUNT_LIVE = `SELECT count(*) AS others FROM runs INDEXED BY runs_alive
  WHERE status = 'running' AND namespace = ? AND id != ?`;
const WAKE_BY = `UPDATE runs SET wake_at = min(coalesce(wake_at, ?2), ?2)
  WHERE id = ?1 AND status = 'paused' AND executor IS NULL`;

export function insertRun(database: Database, run: NewRun, plan: Plan): void {
  const hash = encodeName(run.planHash);
  if (!database.row("SELECT 1 FROM plans WHERE hash = ?", hash))
    database.run("INSERT INTO plans VALUES (?, ?)", hash, JSON.stringify(plan));
  const inserted = database.run(
    `INSERT INTO runs (id, graph, plan_hash, namespace, thread, thread_length, status, created_at, updated_at, executor,
      mode, file, fork_of, from_thread) VALUES (?, ?, ?, ?, ?, ?, 'running', ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`,
    encodeName(run.id),
    encodeName(run.graph),
    hash,
    encodeName(run.namespace),
    encodeOptional(run.thread),
    run.threadLength,
    run.createdAt,
    run.createdAt,
    run.executor ?? null,
    run.mode,
    ...[run.file, run.forkOf, run.fromThread].map(encodeOptional),
  );
  if (!inserted) throw storeErrors.runExists(run.id);
}

/** Call it in a transaction. Each field has its own statement, so that SQLite keeps only the indexes that have it. */
export function updateRun(database: Database, id: string, changes: RunChanges): void {
  const { progress, inboxRead, takeovers, waitingSince, cost, workedMs, modelCalls } = changes;
  const run = encodeName(id);
  if (progress) {
    const { status, updatedAt, wakeAt = null } = progress;
    const sql = "UPDATE runs SET status = ?, updated_at = ?, wake_at = ? WHERE id = ?";
    database.run(sql, status, updatedAt, wakeAt, run);
    const unread = "SELECT 1 FROM inbox WHERE run = ? AND position > ? LIMIT 1";
    if (inboxRead !== undefined && database.row(unread, run, inboxRead)) wakeBy(database, id, updatedAt);
  }
  if (takeovers !== undefined) database.run("UPDATE runs SET takeovers = ? WHERE id = ?", takeovers, run);
  if (cost !== undefined) database.run("UPDATE runs SET cost = ? WHERE id = ?", cost, run);
  if (workedMs !== undefined) database.run("UPDATE runs SET worked_ms = ? WHERE id = ?", workedMs, run);
  if (modelCalls !== undefined) database.run("UPDATE runs SET model_calls = ? WHERE id = ?", modelCalls, run);
  if (waitingSince !== undefined)
    database.run("UPDATE runs SET waiting_since = ? WHERE id = ?", waitingSince, run);
}

/** Call it in a transaction. */
export function assertRoom(database: Database, { id, namespace }: NewRun, maxLive: number | undefined): void {
  if (maxLive === undefined) return;
  const found = database.row<{ others: number }>(COUNT_LIVE, encodeName(namespace), encodeName(id));
  if ((found?.others ?? 0) >= maxLive) throw storeErrors.tooManyRuns(maxLive);
}

/** A paused run has a message that no holder has read. */
export function wakeBy(database: Database, id: string, at: number): void {
  database.run(WAKE_BY, encodeName(id), at);
}

export function findRun(database: Database, id: string): StoredRun | undefined {
  const row = database.row<RunRow>(`SELECT ${COLUMNS} FROM runs WHERE id = ?`, encodeName(id));
  return row && runOf(row);
}

export function heldRun(database: Database, { id, token }: Lease): StoredRun {
  const row = database.row<RunRow>(
    `SELECT ${COLUMNS} FROM runs WHERE id = ? AND lease = ?`,
    encodeName(id),
    token,
  );
  if (!row) throw storeErrors.leaseLost(id);
  return runOf(row);
}

export function findPlan(database: Database, hash: string): Plan | undefined {
  const row = database.row<{ plan: string }>("SELECT plan FROM plans WHERE hash = ?", encodeName(hash));
  return row && JSON.parse(row.plan);
}

export function removeRun(database: Database, { id, planHash }: StoredRun): void {
  database.run("DELETE FROM runs WHERE id = ?", encodeName(id));
  const hash = encodeName(planHash);
  if (!database.row("SELECT 1 FROM runs WHERE plan_hash = ?", hash))
    database.run("DELETE FROM plans WHERE hash = ?", hash);
}

export function runOf(row: RunRow): StoredRun {
  const run: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(row))
    if (value !== null || field === "cost")
      run[field] = NAMES.has(field) ? decodeName(value as string) : value;
  return run as unknown as StoredRun;
}
