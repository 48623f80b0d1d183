import type { RunQuery, StoredRun } from "@graph/runtime";
import { Conditions, limitOf } from "./conditions.ts";
import type { Database } from "./database.ts";
import { COLUMNS, type RunRow, runOf } from "./runs.ts";

export function listRuns(database: Database, query: RunQuery): StoredRun[] {
  const { namespace, idPrefix, waiting, after } = query;
  const where = new Conditions()
    .add("status = ?", query.status)
    .add("graph = ?", query.graph)
    .add("thread = ?", query.thread)
    .add("mode = ?", query.mode)
    .add("file = ?", query.file)
    .add("fork_of = ?", query.forkOf)
    .add("from_thread = ?", query.fromThread)
    .add("created_at >= ?", query.since)
    .add("created_at < ?", query.until)
    // No text in UTF-8 has this byte.
    .add("id >= ? AND id < ? || x'ff'", idPrefix, idPrefix);
  const namespaces = namespace === undefined ? undefined : [namespace].flat();
  if (namespaces) where.add(`namespace IN (${namespaces.map(() => "?")})`, ...namespaces);
  if (waiting) where.add("(waiting_since, id) > (?, ?)", after?.waitingSince, after?.id);
  else {
    const serial = "coalesce((SELECT serial FROM runs WHERE id = ?), 1 << 32)";
    where.add(`(created_at, serial) < (?, ${serial})`, after?.createdAt, after?.id);
  }
  const [index, isInIndex = "true"] = indexFor(query, namespaces);
  const order = waiting ? "waiting_since, id" : "created_at DESC, serial DESC";
  // The page is chosen first, so that no other run's length is looked up.
  const page = `SELECT serial FROM runs INDEXED BY ${index} WHERE ${isInIndex} AND ${where} ORDER BY ${order} LIMIT ?`;
  const sql = `SELECT ${COLUMNS} FROM runs WHERE serial IN (${page}) ORDER BY ${order}`;
  return database.rows<RunRow>(sql, ...where.parameters, limitOf(query.limit)).map(runOf);
}

/**
 * The index that is likely to leave the fewest runs to look at, and its condition if it is partial. SQLite has no
 * statistics to choose by, and uses a partial index only for a query that spells its condition out.
 */
function indexFor(query: RunQuery, namespaces: string[] | undefined): [index: string, condition?: string] {
  const { status = "ok", mode = "real" } = query;
  if (query.waiting) return ["runs_by_wait", "waiting_since IS NOT NULL AND status IN ('running', 'paused')"];
  if (query.forkOf !== undefined) return ["runs_by_original"];
  if (query.thread !== undefined) return ["runs_by_thread"];
  if (query.fromThread !== undefined) return ["runs_by_copied_thread"];
  if (query.idPrefix) return ["sqlite_autoindex_runs_1"];
  if (status === "running") return ["runs_alive", "status = 'running'"];
  if (query.file !== undefined) return ["runs_by_file"];
  if (namespaces?.length && !namespaces.includes("default"))
    return ["runs_by_namespace", "namespace != 'default'"];
  if (status !== "ok") return ["runs_by_status", "status IN ('paused', 'failed', 'cancelled')"];
  if (mode !== "real") return ["runs_by_mode", "mode != 'real'"];
  return [query.graph === undefined ? "runs_by_age" : "runs_by_graph"];
}
