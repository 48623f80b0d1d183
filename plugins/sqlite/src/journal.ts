import { type JournalEvent, type Lease, storeErrors } from "@graph/runtime";
import type { Database } from "./database.ts";
import { corrupt } from "./faults.ts";
import { encodeName } from "./names.ts";

/** The places in the journal table that belong to the row of `runs` at hand. Each run's rows lie together. */
const FIRST = "(serial << 32)";
const LAST = `(${FIRST} + 0xffffffff)`;
const LENGTH = `coalesce((SELECT max(place) FROM journal WHERE place BETWEEN ${FIRST} AND ${LAST}) - ${FIRST}, 0)`;
const IF_HELD = `FROM runs WHERE id = ? AND lease = ? AND ${LENGTH} = ?`;

/**
 * One statement, with no index to keep and no other row to change. A refusal makes `events` null, and the row is
 * ignored. INSERT … SELECT would be plainer, but it copies through a temporary table when it reads its own.
 */
const APPEND = `INSERT OR IGNORE INTO journal
  VALUES ((SELECT ${FIRST} + ? FROM runs WHERE id = ?), (SELECT ? ${IF_HELD}))`;
const CHECK = `SELECT 1 ${IF_HELD}`;
const READ = `SELECT place - ${FIRST} AS length, events FROM runs, journal
  WHERE id = ? AND place > ${FIRST} + ? AND place <= ${LAST} ORDER BY place`;
const REMOVE = `DELETE FROM journal
  WHERE place BETWEEN (SELECT ${FIRST} FROM runs WHERE id = ?) AND (SELECT ${LAST} FROM runs WHERE id = ?)`;

export function appendEvents(
  database: Database,
  { id, token }: Lease,
  length: number,
  events: readonly JournalEvent[],
): void {
  const run = encodeName(id);
  const isAccepted =
    events.length === 0
      ? database.row(CHECK, run, token, length)
      : database.run(APPEND, length + events.length, run, JSON.stringify(events), run, token, length);
  if (!isAccepted) throw storeErrors.leaseLost(id);
}

export function readEvents(database: Database, id: string, after: number): JournalEvent[] {
  const journal: JournalEvent[] = [];
  for (const row of database.rows<{ length: number; events: string }>(READ, encodeName(id), after)) {
    const events: JournalEvent[] = JSON.parse(row.events);
    // Only the first row can begin before `after`.
    const known = after + journal.length - (row.length - events.length);
    if (known < 0) throw corrupt(database.path, `run "${id}" lacks some of its events`);
    for (const event of events.slice(known)) journal.push(event);
  }
  return journal;
}

export function removeEvents(database: Database, id: string): void {
  database.run(REMOVE, encodeName(id), encodeName(id));
}
