import { type JournalEvent, type Lease, storeErrors } from "@graph/runtime";
import type { Database } from "./database.ts";
import { corrupt } from "./faults.ts";
import { encodeName } from "./names.ts";
import { eventsIn, pack, textOf, unpack } from "./packing.ts";

/** The places in the journal table that belong to the row of `runs` at hand. Each run's rows lie together. */
const FIRST = "(serial << 32)";
const LAST = `(${FIRST} + 0xffffffff)`;
export const LENGTH = `coalesce((SELECT max(place) FROM journal WHERE place BETWEEN ${FIRST} AND ${LAST}) - ${FIRST}, 0)`;
const IF_HELD = `FROM runs WHERE id = ? AND lease = ? AND ${LENGTH} = ?`;

/**
 * One statement, with no index to keep and no other row to change. A refusal makes `events` null, and the row is
 * ignored. INSERT … SELECT would be plainer, but it copies through a temporary table when it reads its own.
 */
const APPEND = `INSERT OR IGNORE INTO journal
  VALUES ((SELECT ${FIRST} + ? FROM runs WHERE id = ?), (SELECT ? ${IF_HELD}))`;
const CHECK = `SELECT 1 ${IF_HELD}`;
/** The rows that have events from after the second parameter up to the third. */
const READ = `SELECT place - ${FIRST} AS length, events FROM runs, journal
  WHERE id = ?1 AND place > ${FIRST} + ?2 AND place <= coalesce((SELECT min(place) FROM journal
    WHERE place BETWEEN ${FIRST} + ?3 AND ${LAST}), ${LAST}) ORDER BY place`;
/** Where the last packed row ends, which is found by reading backwards. */
const PACKED_LENGTH = `SELECT place - ${FIRST} AS length FROM runs, journal
  WHERE id = ? AND place BETWEEN ${FIRST} AND ${LAST} AND typeof(events) = 'blob' ORDER BY place DESC LIMIT 1`;
const INSERT = `INSERT INTO journal VALUES ((SELECT ${FIRST} + ? FROM runs WHERE id = ?), ?)`;
const REMOVE = `DELETE FROM journal
  WHERE place BETWEEN (SELECT ${FIRST} + ?2 FROM runs WHERE id = ?1) AND (SELECT ${FIRST} + ?3 FROM runs WHERE id = ?1)`;

const LONGEST_JOURNAL = 0xffffffff;
/** A row is read whole, so these two bound what a page of events costs beyond itself. */
export const MOST_APPENDED_EVENTS = 256;
export const PACKED_CHARACTERS: number = 2 ** 17;
/** Fewer would gain little. */
const LEAST_PACKED_CHARACTERS = 4096;
/** How much of a journal is in memory while all of it is gone through. */
const PAGE_EVENTS = 4096;

interface Row<Events = string | Uint8Array> {
  /** The journal's, after this row. */
  length: number;
  events: Events;
}

/** Gives the number of characters added. Past `MOST_APPENDED_EVENTS`, call it in a transaction. */
export function appendEvents(
  database: Database,
  { id, token }: Lease,
  length: number,
  events: readonly JournalEvent[],
): number {
  const run = encodeName(id);
  if (events.length === 0 && !database.row(CHECK, run, token, length)) throw storeErrors.leaseLost(id);
  let characters = 0;
  for (let start = 0; start < events.length; start += MOST_APPENDED_EVENTS) {
    const end = Math.min(start + MOST_APPENDED_EVENTS, events.length);
    const batch = JSON.stringify(events.slice(start, end));
    if (!database.run(APPEND, length + end, run, batch, run, token, length + start))
      throw storeErrors.leaseLost(id);
    characters += batch.length;
  }
  return characters;
}

/**
 * Replaces the rows added since the last time with fewer that are compressed. A step's events repeat names, and often
 * a whole text, and small rows leave much of each page empty. Call it in a transaction, as the run's holder.
 */
export function packEvents(database: Database, id: string): void {
  const run = encodeName(id);
  const packed = database.row<Pick<Row, "length">>(PACKED_LENGTH, run)?.length ?? 0;
  const rows = database.rows<Row<string>>(READ, run, packed, LONGEST_JOURNAL);
  let left = rows.reduce((sum, { events }) => sum + events.length, 0);
  if (left < LEAST_PACKED_CHARACTERS) return;
  database.run(REMOVE, run, packed + 1, LONGEST_JOURNAL);
  let lines: string[] = [];
  let characters = 0;
  for (const { length, events } of rows) {
    lines.push(events);
    characters += events.length;
    left -= events.length;
    // A small rest joins the row before it, where it compresses better.
    if (left > 0 && (characters < PACKED_CHARACTERS || left < PACKED_CHARACTERS / 2)) continue;
    database.run(INSERT, length, run, pack(lines.join("\n")));
    [lines, characters] = [[], 0];
  }
}

export function readEvents(database: Database, id: string, after: number, limit: number): JournalEvent[] {
  const journal: JournalEvent[] = [];
  const [from, to] = [after, after + limit].map((count) => Math.min(Math.trunc(count), LONGEST_JOURNAL));
  for (const row of database.rows<Row>(READ, encodeName(id), from as number, to as number)) {
    const events = unpack(row.events);
    // Only the first row can begin before `after`.
    const known = after + journal.length - (row.length - events.length);
    if (known < 0) throw corrupt(database.path, `run "${id}" lacks some of its events`);
    for (const event of events.slice(known, known + limit - journal.length)) journal.push(event);
  }
  return journal;
}

export function removeEvents(database: Database, id: string): void {
  database.run(REMOVE, encodeName(id), 0, LONGEST_JOURNAL);
}

/**
 * Goes through a journal of version 2, and rewrites the rows whose text `change` changes. Its rows had no bound, so it
 * also splits those that are long. Call it in a transaction.
 */
export function* upgradeRows(
  database: Database,
  id: string,
  change: (text: string) => string,
): Generator<JournalEvent> {
  const run = encodeName(id);
  for (let read = 0; ; ) {
    const rows = database.rows<Row>(READ, run, read, read + PAGE_EVENTS);
    for (const row of rows) {
      const text = textOf(row.events);
      const changed = change(text);
      const events = eventsIn(changed);
      if (changed !== text || events.length > PAGE_EVENTS) {
        database.run(REMOVE, run, row.length, row.length);
        for (let end = events.length; end > 0; end -= MOST_APPENDED_EVENTS) {
          const line = JSON.stringify(events.slice(Math.max(end - MOST_APPENDED_EVENTS, 0), end));
          const stored = typeof row.events === "string" ? line : pack(line);
          database.run(INSERT, row.length - events.length + end, run, stored);
        }
      }
      yield* events;
    }
    const length = rows.at(-1)?.length ?? 0;
    if (length < read + PAGE_EVENTS) return;
    read = length;
  }
}
