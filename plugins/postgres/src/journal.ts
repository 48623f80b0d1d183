import {
  GraphError,
  type JournalEvent,
  type Lease,
  type RunChanges,
  type StoredRun,
  storeErrors,
} from "@graph/runtime";
import { encodeData, encodeName } from "./keys.ts";
import { prepared, type Query } from "./query.ts";
import { spendingClauses } from "./reservations.ts";
import { COLUMNS, HELD, type RunRow, runOf } from "./runs.ts";

/** A row is read whole, so this bounds what a page of events costs beyond itself. */
export const MOST_ROW_EVENTS = 256;
const LONGEST_JOURNAL = 2 ** 31 - 1;
const IN_APPEND = new Set<string>([
  "inboxRead",
  "takeovers",
  "waitingSince",
  "cost",
  "workedMs",
  "modelCalls",
  "usage",
  "sends",
  "settles",
  "endsReservations",
] satisfies (keyof RunChanges)[]);

/** Adds rows to the journal of the run `held`, after its first `$3` events. `$6` has a row's events on each line. */
const ADD_ROWS = `INSERT INTO $.journal SELECT serial, least($3 + number * ${MOST_ROW_EVENTS}, length), line
  FROM held, unnest(string_to_array($6, E'\\n')) WITH ORDINALITY AS lines (line, number)`;

const READ = `WITH run AS (SELECT serial FROM $.runs WHERE id = $1)
  SELECT length, events FROM $.journal WHERE run = (TABLE run) AND length > $2::integer
    AND length <= coalesce((SELECT min(length) FROM $.journal WHERE run = (TABLE run) AND length >= $3::integer), $3)
  ORDER BY length`;

export interface Write {
  lease: Lease;
  length: number;
  events: readonly JournalEvent[];
  changes?: RunChanges;
  /** A UUID that is the same for each try. */
  name: string;
}

/**
 * Adds the events and the usage, and makes the changes to the run's own row, which is also its lock. It is one
 * statement, so that a step is one trip. Gives the run, or undefined if an earlier try has done it.
 */
export async function appendEvents(
  query: Query,
  { lease: { id, token }, length, events, changes = {}, name }: Write,
): Promise<StoredRun | undefined> {
  const run = encodeName(id);
  const values: unknown[] = [run, token, length, events.length, name, linesOf(events).join("\n")];
  const bind = (value: unknown): string => `$${values.push(value)}`;
  const assignments = ["length = length + $4", "last_write = $5", ...assignmentsOf(changes, bind)];
  const spending = spendingClauses(changes, bind);
  const [row] = await query<RunRow>(
    prepared(`WITH held AS (
      UPDATE $.runs SET ${assignments.join(", ")}
        WHERE ${HELD} AND length = $3 AND last_write IS DISTINCT FROM $5 RETURNING *
    ), added AS (${ADD_ROWS})${spending} SELECT ${COLUMNS} FROM held`),
    ...values,
  );
  if (row) return runOf(row);
  const done = await query("SELECT 1 FROM $.runs WHERE id = $1 AND last_write = $2", run, name);
  if (done.length === 0) throw storeErrors.leaseLost(id);
  return undefined;
}

/** Whether `appendEvents` makes all of the changes, which then need no transaction. */
export function isOneStatement({ progress, ...changes }: RunChanges = {}): boolean {
  const mayTakeThread = progress?.status === "running" || progress?.status === "paused";
  return (
    !mayTakeThread &&
    Object.entries(changes).every(([name, value]) => value === undefined || IN_APPEND.has(name))
  );
}

export function linesOf(events: readonly JournalEvent[]): string[] {
  const lines: string[] = [];
  for (let start = 0; start < events.length; start += MOST_ROW_EVENTS)
    lines.push(encodeData(events.slice(start, start + MOST_ROW_EVENTS)));
  return lines;
}

function assignmentsOf(changes: RunChanges, bind: (value: unknown) => string): string[] {
  const { progress, inboxRead, takeovers, waitingSince, cost, workedMs, modelCalls } = changes;
  const assignments: string[] = [];
  if (progress) {
    const updatedAt = `${bind(progress.updatedAt)}::float8`;
    const isMissed =
      progress.status === "paused" && inboxRead !== undefined
        ? `executor IS NULL AND inbox_length > ${bind(inboxRead)}`
        : "false";
    assignments.push(
      `status = ${bind(progress.status)}, updated_at = ${updatedAt}`,
      `wake_at = least(${bind(progress.wakeAt ?? null)}::float8, CASE WHEN ${isMissed} THEN ${updatedAt} END)`,
    );
  }
  if (takeovers !== undefined) assignments.push(`takeovers = ${bind(takeovers)}`);
  if (waitingSince !== undefined) assignments.push(`waiting_since = ${bind(waitingSince)}`);
  if (cost !== undefined) assignments.push(`cost = ${bind(cost)}`);
  if (workedMs !== undefined) assignments.push(`worked_ms = ${bind(workedMs)}`);
  if (modelCalls !== undefined) assignments.push(`model_calls = ${bind(modelCalls)}`);
  return assignments;
}

export async function readEvents(
  query: Query,
  id: string,
  after: number,
  limit: number,
): Promise<JournalEvent[]> {
  const rows = await query<{ length: number; events: string }>(
    READ,
    encodeName(id),
    ...[after, after + limit].map((count) => Math.min(Math.trunc(count), LONGEST_JOURNAL)),
  );
  const journal: JournalEvent[] = [];
  for (const row of rows) {
    const events: JournalEvent[] = JSON.parse(row.events);
    // Only the first row can begin before `after`.
    const known = after + journal.length - (row.length - events.length);
    if (known < 0) throw new GraphError("store-corrupt", `Run "${id}" lacks some of its events.`);
    for (const event of events.slice(known, known + limit - journal.length)) journal.push(event);
  }
  return journal;
}
