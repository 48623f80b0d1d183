import { type StoredRun, summarizeJournal } from "@graph/runtime";
import type { Database } from "./database.ts";
import { isCorrupt } from "./faults.ts";
import { upgradeRows } from "./journal.ts";
import { decodeName, encodeOptional } from "./names.ts";
import { addUsage } from "./usage.ts";

type Row = Pick<StoredRun, "id" | "status" | "namespace" | "graph">;

/** The runtime begins a reference with this character, and doubles it where a text has it. Version 2 did neither. */
const MARK = "\uFDD0";
const JSON_COLUMNS = { inbox: "message", threads: "entry", memory_writes: "write" };
const doubleMarks = (text: string): string => text.replaceAll(MARK, MARK + MARK);

/** An original is older than its forks, so it has been filled in before them. */
const FILL = `UPDATE runs SET mode = ?2, waiting_since = ?3, cost = ?4, file = ?5, fork_of = ?6, worked_ms = ?8,
  model_calls = ?9,
  from_thread = coalesce(?7, (SELECT coalesce(thread, from_thread) FROM runs WHERE id = ?6)) WHERE id = ?1`;

/** Gives the runs of a file of version 2 what version 3 keeps beside their journals. Call it in a transaction. */
export function upgradeRuns(database: Database): void {
  for (const [table, column] of Object.entries(JSON_COLUMNS))
    database.run(
      `UPDATE ${table} SET ${column} = replace(${column}, ?1, ?1 || ?1) WHERE instr(${column}, ?1)`,
      MARK,
    );
  for (const row of database.rows<Row>("SELECT id, status, namespace, graph FROM runs ORDER BY serial")) {
    try {
      upgradeRun(database, row);
    } catch (error) {
      // One damaged journal must not keep the others closed. It is reported when it is read.
      if (!isCorrupt(error)) throw error;
    }
  }
}

function upgradeRun(database: Database, { id, status, namespace, graph }: Row): void {
  const summary = summarizeJournal(upgradeRows(database, decodeName(id), doubleMarks));
  const { mode, waitingSince = null, cost, file, forkOf, fromThread, workedMs, modelCalls } = summary;
  const since = status === "running" || status === "paused" ? waitingSince : null;
  const names = [file, forkOf, fromThread].map(encodeOptional);
  database.run(FILL, id, mode, since, cost, ...names, workedMs, modelCalls);
  const run = { namespace: decodeName(namespace), graph: decodeName(graph) };
  for (const entry of summary.usage) addUsage(database, run, entry);
}
