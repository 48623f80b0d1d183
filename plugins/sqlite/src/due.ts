import type { DueQuery, StoredRun } from "@graph/runtime";
import { limitOf } from "./conditions.ts";
import type { Database } from "./database.ts";
import { encodeName } from "./names.ts";
import { COLUMNS, type RunRow, runOf } from "./runs.ts";

const IS_FREE = "(lease IS NULL OR NOT is_held(lease))";
const SLEEPERS = `runs INDEXED BY runs_by_wake WHERE status = 'paused' AND executor IS NULL AND wake_at IS NOT NULL`;

const DUE = `WITH due (place, due_at, name) AS (
    SELECT serial, updated_at, id FROM runs INDEXED BY runs_alive
      WHERE status = 'running' AND executor IS NULL AND (updated_at, id) > (?1, ?2) AND ${IS_FREE}
    UNION ALL
    SELECT serial, wake_at, id FROM ${SLEEPERS} AND (wake_at, id) > (?1, ?2) AND wake_at <= ?3 AND ${IS_FREE}
    ORDER BY 2, 3 LIMIT ?4
  )
  SELECT ${COLUMNS} FROM due CROSS JOIN runs ON serial = place ORDER BY due_at, name`;
const NEXT = `SELECT wake_at AS next FROM ${SLEEPERS} AND wake_at > ? ORDER BY wake_at LIMIT 1`;

/** Call it through `Leases.probing`. */
export function dueRuns(
  database: Database,
  { now, limit, after }: DueQuery,
): { runs: StoredRun[]; next?: number } {
  const since = (after?.status === "running" ? after.updatedAt : after?.wakeAt) ?? -Infinity;
  const rows = database.rows<RunRow>(DUE, since, encodeName(after?.id ?? ""), now, limitOf(limit));
  return { runs: rows.map(runOf), next: database.row<{ next: number }>(NEXT, now)?.next };
}
