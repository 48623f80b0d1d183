import { type JournalEvent, type Lease, storeErrors } from "@graph/runtime";
import type { Database } from "./database.ts";
import { corrupt } from "./faults.ts";
import { encodeName } from "./names.ts";
import { pack, unpack } from "./packing.ts";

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
/** The rows after the last packed one, which is found by reading backwards. */
const LOOSE = `SELECT place - ${FIRST} AS length, events FROM runs, journal
  WHERE id = ? AND place <= ${LAST} AND place > coalesce((SELECT place FROM journal
    WHERE place BETWEEN ${FIRST} AND ${LAST} AND typeof(events) = 'blob' ORDER BY place DESC LIMIT 1), ${FIRST})
  ORDER BY place`;
const INSERT = `INSERT INTO journal VALUES ((SELECT ${FIRST} + ? FROM runs WHERE id = ?), ?)`;
const REMOVE = `DELETE FROM journal
  WHERE place BETWEEN (SELECT ${FIRST} + ? FROM runs WHERE id = ?) AND (SELECT ${LAST} FROM runs WHERE id = ?)`;

/** Fewer would gain little. */
const LEAST_PACKED_CHARACTERS = 4096;

/** Gives the number of characters added. */
export function appendEvents(
  database: Database,
  { id, token }: Lease,
  length: number,
  events: readonly JournalEvent[],
): number {
  const run = encodeName(id);
  const batch = JSON.stringify(events);
  const isAccepted =
    events.length === 0
      ? database.row(CHECK, run, token, length)
      : database.run(APPEND, length + events.length, run, batch, run, token, length);
  if (!isAccepted) throw storeErrors.leaseLost(id);
  return batch.length;
}

/**
 * Replaces the rows added since the last time with one that is compressed. A step's events repeat names, and often
 * a whole text, and small rows leave much of each page empty. Call it in a transaction, as the run's holder.
 */
export function packEvents(database: Database, id: string): void {
  const run = encodeName(id);
  const rows = database.rows<{ length: number; events: string }>(LOOSE, run);
  const [first, last] = [rows[0], rows.at(-1)];
  const lines = rows.map(({ events }) => events).join("\n");
  if (!first || !last || lines.length < LEAST_PACKED_CHARACTERS) return;
  database.run(REMOVE, first.length, run, run);
  database.run(INSERT, last.length, run, pack(lines));
}

export function readEvents(database: Database, id: string, after: number): JournalEvent[] {
  const journal: JournalEvent[] = [];
  const rows = database.rows<{ length: number; events: string | Uint8Array }>(READ, encodeName(id), after);
  for (const row of rows) {
    const events = unpack(row.events);
    // Only the first row can begin before `after`.
    const known = after + journal.length - (row.length - events.length);
    if (known < 0) throw corrupt(database.path, `run "${id}" lacks some of its events`);
    for (const event of events.slice(known)) journal.push(event);
  }
  return journal;
}

export function removeEvents(database: Database, id: string): void {
  database.run(REMOVE, 0, encodeName(id), encodeName(id));
}
