import { GraphError, type JournalEvent, type Lease, type StoredRun, storeErrors } from "@graph/runtime";
import type { Query } from "./database.ts";
import { encodeName } from "./keys.ts";
import { COLUMNS, HELD, type RunRow, runOf } from "./runs.ts";

/** One statement, so that a step is one trip. The run's row is its lock. */
const APPEND = `WITH held AS (
    UPDATE $.runs SET length = length + $4, last_write = $5 WHERE ${HELD} AND length = $3
      AND last_write IS DISTINCT FROM $5 RETURNING *
  ), added AS (INSERT INTO $.journal SELECT serial, length, $6 FROM held WHERE $4 > 0)
  SELECT ${COLUMNS} FROM held`;

export interface Write {
  lease: Lease;
  length: number;
  events: readonly JournalEvent[];
  /** A UUID that is the same for each try. */
  name: string;
}

/** Gives the run, or undefined if an earlier try has done it. */
export async function appendEvents(
  query: Query,
  { lease: { id, token }, length, events, name }: Write,
): Promise<StoredRun | undefined> {
  const run = encodeName(id);
  const [row] = await query<RunRow>(APPEND, run, token, length, events.length, name, JSON.stringify(events));
  if (row) return runOf(row);
  const done = await query("SELECT 1 FROM $.runs WHERE id = $1 AND last_write = $2", run, name);
  if (done.length === 0) throw storeErrors.leaseLost(id);
  return undefined;
}

export async function readEvents(query: Query, id: string, after: number): Promise<JournalEvent[]> {
  const rows = await query<{ length: number; events: string }>(
    `SELECT length, events FROM $.journal WHERE run = (SELECT serial FROM $.runs WHERE id = $1)
      AND length > $2::integer ORDER BY length`,
    encodeName(id),
    Math.min(Math.trunc(after), 2 ** 31 - 1),
  );
  const journal: JournalEvent[] = [];
  for (const row of rows) {
    const events: JournalEvent[] = JSON.parse(row.events);
    // Only the first row can begin before `after`.
    const known = after + journal.length - (row.length - events.length);
    if (known < 0) throw new GraphError("store-corrupt", `Run "${id}" lacks some of its events.`);
    for (const event of events.slice(known)) journal.push(event);
  }
  return journal;
}
