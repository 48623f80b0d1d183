import type { RunFilter, StoredRun } from "@graph/runtime";
import type { Query } from "./database.ts";
import { encodeName } from "./keys.ts";
import { COLUMNS, type RunRow, runOf } from "./runs.ts";

const FILTERS = ["status", "graph", "namespace", "thread"] as const;

export async function listRuns(query: Query, filter: RunFilter): Promise<StoredRun[]> {
  const { waiting, after, limit = Infinity } = filter;
  const values: unknown[] = [Math.min(Math.trunc(limit), Number.MAX_SAFE_INTEGER)];
  const bind = (value: unknown): string => `$${values.push(value)}`;
  const conditions = ["true"];
  for (const column of FILTERS)
    if (filter[column] !== undefined) conditions.push(`${column} = ${bind(encodeName(filter[column]))}`);
  if (waiting) conditions.push("waiting_since IS NOT NULL AND status IN ('running', 'paused')");
  if (after) {
    const id = bind(encodeName(after.id));
    const serial = `coalesce((SELECT serial FROM $.runs WHERE id = ${id}), ${Number.MAX_SAFE_INTEGER})`;
    conditions.push(
      waiting
        ? `(waiting_since, id) > (${bind(after.waitingSince ?? 0)}, ${id})`
        : `(created_at, serial) < (${bind(after.createdAt)}, ${serial})`,
    );
  }
  const order = waiting ? "waiting_since, id" : "created_at DESC, serial DESC";
  const sql = `SELECT ${COLUMNS} FROM $.runs WHERE ${conditions.join(" AND ")} ORDER BY ${order} LIMIT $1`;
  return (await query<RunRow>(sql, ...values)).map(runOf);
}
