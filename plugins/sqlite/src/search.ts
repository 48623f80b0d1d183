import type { RunFilter, StoredRun } from "@graph/runtime";
import type { Database, Parameter } from "./database.ts";
import { encodeName } from "./names.ts";
import { COLUMNS, type RunRow, runOf } from "./runs.ts";

const FILTERS = ["status", "graph", "namespace", "thread"] as const;

export function listRuns(database: Database, filter: RunFilter): StoredRun[] {
  const { waiting, after, limit = Infinity } = filter;
  const conditions = ["true"];
  const parameters: Parameter[] = [];
  const where = (condition: string, ...values: Parameter[]): void => {
    conditions.push(condition);
    parameters.push(...values);
  };
  for (const column of FILTERS)
    if (filter[column] !== undefined) where(`${column} = ?`, encodeName(filter[column]));
  if (waiting) where("waiting_since IS NOT NULL AND status IN ('running', 'paused')");
  if (after && waiting) where("(waiting_since, id) > (?, ?)", after.waitingSince ?? 0, encodeName(after.id));
  else if (after) {
    const serial = "coalesce((SELECT serial FROM runs WHERE id = ?), 1 << 32)";
    where(`(created_at, serial) < (?, ${serial})`, after.createdAt, encodeName(after.id));
  }
  const source = waiting ? "runs INDEXED BY runs_by_wait" : "runs";
  const order = waiting ? "waiting_since, id" : "created_at DESC, serial DESC";
  const sql = `SELECT ${COLUMNS} FROM ${source} WHERE ${conditions.join(" AND ")} ORDER BY ${order} LIMIT ?`;
  return database
    .rows<RunRow>(sql, ...parameters, Math.min(Math.trunc(limit), Number.MAX_SAFE_INTEGER))
    .map(runOf);
}
