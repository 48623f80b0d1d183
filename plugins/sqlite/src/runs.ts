import {
  type Lease,
  type NewRun,
  type Plan,
  type RunChanges,
  type RunFilter,
  type StoredRun,
  storeErrors,
} from "@graph/runtime";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";

type Row = Omit<StoredRun, "thread" | "wakeAt" | "executor"> & {
  thread: string | null;
  wakeAt: number | null;
  executor: string | null;
};

const SELECT = `SELECT id, graph, plan_hash AS planHash, namespace, thread, thread_length AS threadLength,
  created_at AS createdAt, status, updated_at AS updatedAt, wake_at AS wakeAt, executor FROM runs`;
const FILTERS = ["status", "graph", "namespace", "thread"] as const;

export function insertRun(database: Database, run: NewRun, plan: Plan): void {
  const hash = encodeName(run.planHash);
  if (!database.row("SELECT 1 FROM plans WHERE hash = ?", hash))
    database.run("INSERT INTO plans VALUES (?, ?)", hash, JSON.stringify(plan));
  const inserted = database.run(
    `INSERT INTO runs (id, graph, plan_hash, namespace, thread, thread_length, status, created_at, updated_at, executor)
      VALUES (?, ?, ?, ?, ?, ?, 'running', ?, ?, ?) ON CONFLICT (id) DO NOTHING`,
    encodeName(run.id),
    encodeName(run.graph),
    hash,
    encodeName(run.namespace),
    run.thread === undefined ? null : encodeName(run.thread),
    run.threadLength,
    run.createdAt,
    run.createdAt,
    run.executor ?? null,
  );
  if (!inserted) throw storeErrors.runExists(run.id);
}

export function setProgress(
  database: Database,
  id: string,
  { status, updatedAt, wakeAt }: NonNullable<RunChanges["progress"]>,
): void {
  database.run(
    "UPDATE runs SET status = ?, updated_at = ?, wake_at = ? WHERE id = ?",
    status,
    updatedAt,
    wakeAt ?? null,
    encodeName(id),
  );
}

export function findRun(database: Database, id: string): StoredRun | undefined {
  const row = database.row<Row>(`${SELECT} WHERE id = ?`, encodeName(id));
  return row && runOf(row);
}

export function heldRun(database: Database, { id, token }: Lease): StoredRun {
  const row = database.row<Row>(`${SELECT} WHERE id = ? AND lease = ?`, encodeName(id), token);
  if (!row) throw storeErrors.leaseLost(id);
  return runOf(row);
}

export function listRuns(database: Database, filter: RunFilter): StoredRun[] {
  const columns = FILTERS.filter((column) => filter[column] !== undefined);
  const conditions = ["true", ...columns.map((column) => `${column} = ?`)].join(" AND ");
  const { limit = Infinity } = filter;
  return database
    .rows<Row>(
      `${SELECT} WHERE ${conditions} ORDER BY created_at DESC, serial DESC LIMIT ?`,
      ...columns.map((column) => encodeName(filter[column] as string)),
      Math.min(Math.trunc(limit), Number.MAX_SAFE_INTEGER),
    )
    .map(runOf);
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

function runOf({ id, graph, planHash, namespace, thread, wakeAt, executor, ...rest }: Row): StoredRun {
  return {
    id: decodeName(id),
    graph: decodeName(graph),
    planHash: decodeName(planHash),
    namespace: decodeName(namespace),
    ...(thread !== null && { thread: decodeName(thread) }),
    ...rest,
    ...(wakeAt !== null && { wakeAt }),
    ...(executor !== null && { executor }),
  };
}
