import type { DueQuery, StoredRun } from "@graph/runtime";
import { encodeName } from "./keys.ts";
import type { Query } from "./query.ts";
import { COLUMNS, type RunRow, runOf } from "./runs.ts";
import { IS_ALIVE } from "./session.ts";

const IS_FREE = "(holder IS NULL OR holder NOT IN (SELECT id FROM alive))";
const SLEEPERS = "$.runs WHERE status = 'paused' AND executor IS NULL";

const DUE = `WITH alive AS MATERIALIZED (SELECT id FROM $.holders WHERE ${IS_ALIVE})
  SELECT ${COLUMNS} FROM (
    (SELECT *, updated_at AS due_at FROM $.runs WHERE status = 'running' AND executor IS NULL
      AND (updated_at, id) > ($1, $2) AND ${IS_FREE} ORDER BY updated_at, id LIMIT $4)
    UNION ALL
    (SELECT *, wake_at FROM ${SLEEPERS} AND (wake_at, id) > ($1, $2) AND wake_at <= $3 AND ${IS_FREE}
      ORDER BY wake_at, id LIMIT $4)
  ) AS due ORDER BY due_at, id LIMIT $4`;
const NEXT = `SELECT min(wake_at) AS next FROM ${SLEEPERS} AND wake_at > $1`;

export async function dueRuns(
  query: Query,
  { now, limit, after }: DueQuery,
): Promise<{ runs: StoredRun[]; next?: number }> {
  const since = (after?.status === "running" ? after.updatedAt : after?.wakeAt) ?? -Infinity;
  const most = Math.min(limit, Number.MAX_SAFE_INTEGER);
  const rows = await query<RunRow>(DUE, since, encodeName(after?.id ?? ""), now, most);
  const [first] = await query<{ next: number | null }>(NEXT, now);
  return { runs: rows.map(runOf), next: first?.next ?? undefined };
}
