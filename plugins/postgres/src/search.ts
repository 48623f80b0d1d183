import type { RunQuery, StoredRun } from "@graph/runtime";
import { Conditions } from "./conditions.ts";
import type { Query } from "./query.ts";
import { COLUMNS, type RunRow, runOf } from "./runs.ts";

const SERIAL = `coalesce((SELECT serial FROM $.runs WHERE id = ?), ${Number.MAX_SAFE_INTEGER})`;

export async function listRuns(query: Query, filter: RunQuery): Promise<StoredRun[]> {
  const { namespace, file, idPrefix, waiting, after } = filter;
  const where = new Conditions(filter.limit)
    .add("status = ?", filter.status)
    .add("graph = ?", filter.graph)
    .add("thread = ?", filter.thread)
    .add("mode = ?", filter.mode)
    .add("right(file, 400) = right(?, 400) AND file = ?", file, file)
    .add("fork_of = ?", filter.forkOf)
    .add("from_thread = ?", filter.fromThread)
    .add("created_at >= ?", filter.since)
    .add("created_at < ?", filter.until)
    // A stored name has no raw control character, so as the escape it leaves backslashes alone.
    .add(
      "id LIKE replace(replace(?, '%', chr(1) || '%'), '_', chr(1) || '_') || '%' ESCAPE chr(1)",
      idPrefix,
    );
  if (namespace !== undefined) {
    const names = [namespace].flat();
    where.add(names.length === 0 ? "false" : `namespace IN (${names.map(() => "?")})`, ...names);
  }
  if (waiting) {
    where.add("waiting_since IS NOT NULL AND status IN ('running', 'paused')");
    where.add("(waiting_since, id) > (?, ?)", after?.waitingSince, after?.id);
  } else where.add(`(created_at, serial) < (?, ${SERIAL})`, after?.createdAt, after?.id);
  const order = waiting ? "waiting_since, id" : "created_at DESC, serial DESC";
  const sql = `SELECT ${COLUMNS} FROM $.runs WHERE ${where} ORDER BY ${order} LIMIT $1`;
  return (await query<RunRow>(sql, ...where.values)).map(runOf);
}
