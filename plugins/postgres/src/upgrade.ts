import { type JournalEvent, summarizeJournal } from "@graph/runtime";
import { linesOf, MOST_ROW_EVENTS } from "./journal.ts";
import { encodeOptional } from "./keys.ts";
import type { Query } from "./query.ts";
import { addToTotals, encodeUsage, usedIn } from "./usage.ts";

type Row = { run: string; length: number; events: string };
type Summary = ReturnType<typeof summarizeJournal> & { serial: string };

const ROWS_AT_ONCE = 500;

/** The runtime begins a reference with this character, and doubles it where a text has it. Version 1 did neither. */
const MARK = "\uFDD0";
const JSON_COLUMNS = { journal: "events", inbox: "message", threads: "entry", memory_writes: "write" };

const FILL = `WITH totalled AS (${addToTotals(usedIn("$2", "JOIN $.runs AS run USING (serial)"))})
  UPDATE $.runs SET mode = found.mode, cost = found.cost, file = found.file, fork_of = found."forkOf",
    worked_ms = found."workedMs", model_calls = found."modelCalls",
    from_thread = found."fromThread", waiting_since = CASE WHEN status IN ('running', 'paused') THEN "waitingSince" END
  FROM json_to_recordset($1) AS found (serial bigint, mode text, cost float8, file text, "forkOf" text,
    "fromThread" text, "waitingSince" float8, "workedMs" float8, "modelCalls" integer)
    WHERE runs.serial = found.serial AND runs.serial = ANY ($3)`;
const FILL_FORKS = `UPDATE $.runs SET from_thread = coalesce(original.thread, original.from_thread)
  FROM $.runs AS original WHERE runs.fork_of = original.id AND runs.from_thread IS NULL
    AND coalesce(original.thread, original.from_thread) IS NOT NULL RETURNING 1`;

/** Gives the runs of a schema of version 1 what version 2 keeps beside their journals. Call it in a transaction. */
export async function upgradeRuns(query: Query): Promise<void> {
  // First, since the rows that are split get their marks as escapes.
  await doubleMarks(query);
  let summaries: Summary[] = [];
  for await (const { serial, journal } of journalsOf(query)) {
    summaries.push({ serial, ...summarizeJournal(journal) });
    if (summaries.length < ROWS_AT_ONCE) continue;
    await fill(query, summaries);
    summaries = [];
  }
  await fill(query, summaries);
  // Each round reaches the forks of the last round's forks.
  while ((await query(FILL_FORKS)).length > 0);
  // The planner has no figures for the new columns, or for the ids in their new order.
  await query("ANALYZE $.runs");
}

async function doubleMarks(query: Query): Promise<void> {
  // Other encodings lack the character, and refuse a statement that has it.
  const found = await query("SELECT 1 WHERE current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')");
  if (found.length === 0) return;
  for (const [table, column] of Object.entries(JSON_COLUMNS))
    await query(
      `UPDATE $.${table} SET ${column} = replace(${column}, $1, $1 || $1) WHERE strpos(${column}, $1) > 0`,
      MARK,
    );
}

async function fill(query: Query, summaries: readonly Summary[]): Promise<void> {
  const runs = summaries.map(({ usage: _apart, file, forkOf, fromThread, ...rest }) => ({
    ...rest,
    file: encodeOptional(file),
    forkOf: encodeOptional(forkOf),
    fromThread: encodeOptional(fromThread),
  }));
  const entries = summaries.flatMap(({ serial, usage }) => usage.map((entry) => ({ ...entry, serial })));
  await query(
    FILL,
    JSON.stringify(runs),
    encodeUsage(entries),
    runs.map(({ serial }) => serial),
  );
}

/** Goes through every journal, and splits the rows that are longer than version 2 writes them. */
async function* journalsOf(query: Query): AsyncGenerator<{ serial: string; journal: JournalEvent[] }> {
  // A cursor does not see the rows that are written while it is open.
  await query(
    "DECLARE journals NO SCROLL CURSOR FOR SELECT run, length, events FROM $.journal ORDER BY run, length",
  );
  let current: { serial: string; journal: JournalEvent[] } | undefined;
  for (let isDone = false; !isDone; ) {
    const rows = await query<Row>(`FETCH ${ROWS_AT_ONCE} FROM journals`);
    isDone = rows.length < ROWS_AT_ONCE;
    for (const row of rows) {
      if (current && current.serial !== row.run) yield current;
      if (current?.serial !== row.run) current = { serial: row.run, journal: [] };
      const events: JournalEvent[] = JSON.parse(row.events);
      for (const event of events) current.journal.push(event);
      if (events.length > MOST_ROW_EVENTS) await split(query, row, events);
    }
  }
  if (current) yield current;
  await query("CLOSE journals");
}

async function split(query: Query, { run, length }: Row, events: readonly JournalEvent[]): Promise<void> {
  await query("DELETE FROM $.journal WHERE run = $1 AND length = $2", run, length);
  for (const [index, line] of linesOf(events).entries()) {
    const end = Math.min(length - events.length + (index + 1) * MOST_ROW_EVENTS, length);
    await query("INSERT INTO $.journal VALUES ($1, $2, $3)", run, end, line);
  }
}
