import {
  type MemoryPage,
  type MemoryVersion,
  type NewRun,
  type StoredWrite,
  storeErrors,
} from "@graph/runtime";
import { ownChunks, releaseChunks } from "./chunks.ts";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";

// Call each function in a transaction.

/** Part of the migration to version 3. Each value that was stored becomes one write. */
export const MEMORY_TABLES = `
  -- The version is the serial of the last write. No version below the floor can be read.
  CREATE TABLE store.memories (
    id INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    graph TEXT NOT NULL,
    version INTEGER NOT NULL,
    floor INTEGER NOT NULL,
    UNIQUE (namespace, graph)
  ) STRICT;
  -- The rank orders a memory's keys. "until" is the serial of the write that put this one out of date.
  CREATE TABLE store.memory_writes (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL,
    key TEXT NOT NULL,
    rank INTEGER NOT NULL,
    until INTEGER,
    write TEXT NOT NULL,
    thread TEXT
  ) STRICT;
  CREATE INDEX store.memory_writes_by_thread ON memory_writes (memory, thread) WHERE thread IS NOT NULL;
  CREATE INDEX store.memory_writes_by_end ON memory_writes (memory, until);
  CREATE INDEX store.memory_writes_by_key ON memory_writes (memory, key) WHERE until IS NULL;
  CREATE TABLE store.memory_readers (
    run TEXT,
    memory INTEGER,
    version INTEGER NOT NULL,
    PRIMARY KEY (run, memory)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX store.memory_readers_by_version ON memory_readers (memory, version);

  INSERT INTO store.memories (namespace, graph, version, floor)
    SELECT namespace, graph, max(rowid), max(rowid) FROM store.memory GROUP BY namespace, graph;
  INSERT INTO store.memory_writes SELECT memory.rowid, id, key, memory.rowid, NULL, '{"append":false,"value":' || value || '}', NULL
    FROM store.memory JOIN store.memories USING (namespace, graph);
  DROP TABLE store.memory;
`;

interface Memory {
  id: number;
  version: number;
  floor: number;
}

const CURRENT =
  "FROM memory_writes INDEXED BY memory_writes_by_key WHERE memory = ? AND key = ? AND until IS NULL";
const BETWEEN = `SELECT key, write, thread, rank, serial FROM memory_writes INDEXED BY memory_writes_by_end
  WHERE memory = ?1 AND serial > ?2 AND serial <= ?3`;
const READ = `${BETWEEN} AND until IS NULL UNION ALL ${BETWEEN} AND until > ?3 ORDER BY rank, serial`;
/** No run needs a write that began and ended between these two. */
const NEIGHBOURS = `SELECT
  coalesce((SELECT max(version) FROM memory_readers WHERE memory = ?1 AND version <= ?2), 0) AS below,
  coalesce((SELECT min(version) FROM memory_readers WHERE memory = ?1 AND version >= ?2), 1e18) AS above`;
const OF_THREAD = "WHERE memory = ? AND thread = ?";
const REMOVE_UNREAD = `DELETE FROM memory_writes AS w ${OF_THREAD} AND NOT EXISTS (
    SELECT 1 FROM memory_readers WHERE memory = w.memory AND version >= w.serial AND version < w.until
  ) RETURNING serial`;

function findMemory(database: Database, namespace: string, graph: string): Memory | undefined {
  const sql = "SELECT id, version, floor FROM memories WHERE namespace = ? AND graph = ?";
  return database.row<Memory>(sql, encodeName(namespace), encodeName(graph));
}

function addReader(database: Database, run: NewRun, memory: number, version: number): void {
  database.run("INSERT OR IGNORE INTO memory_readers VALUES (?, ?, ?)", encodeName(run.id), memory, version);
}

export function writeMemory(database: Database, run: NewRun, stored: StoredWrite): void {
  const { graph, key, value, append, limit, ifAbsent, ifVersion, chunks } = stored;
  const { thread = run.thread ?? run.fromThread ?? null } = stored;
  const created = "INSERT INTO memories (namespace, graph, version, floor) VALUES (?, ?, 0, 0) RETURNING *";
  const { id, version } =
    findMemory(database, run.namespace, graph) ??
    (database.row<Memory>(created, encodeName(run.namespace), encodeName(graph)) as Memory);
  if (ifVersion !== undefined && ifVersion !== version) throw storeErrors.memoryChanged(graph);
  const name = encodeName(key);
  const earlier = database.row<{ rank: number }>(`SELECT rank ${CURRENT} LIMIT 1`, id, name);
  if (earlier && ifAbsent) return;
  const { serial } = database.row<{ serial: number }>(
    "INSERT INTO memory_writes (memory, key, rank, write, thread) VALUES (?, ?, ?, ?, ?) RETURNING serial",
    ...[id, name, earlier?.rank ?? version + 1, JSON.stringify({ append, limit, value })],
    thread === null ? null : encodeName(thread),
  ) as { serial: number };
  const kept = append ? limit : 1;
  if (earlier && kept !== undefined) {
    database.run(
      `UPDATE memory_writes SET until = ? WHERE serial IN (SELECT serial ${CURRENT} ORDER BY serial DESC LIMIT -1 OFFSET ?)`,
      ...[serial, id, name, Math.min(kept, Number.MAX_SAFE_INTEGER)],
    );
  }
  database.run(
    "UPDATE memories SET version = ?1, floor = iif(floor = 0, ?1, floor) WHERE id = ?2",
    serial,
    id,
  );
  // So that the run's removal looks for what it has put out of date.
  addReader(database, run, id, serial);
  ownChunks(database, run.namespace, `write ${serial}`, chunks);
}

export function keepVersion(database: Database, run: NewRun, { graph, version }: MemoryVersion): void {
  const memory = findMemory(database, run.namespace, graph);
  if (!memory || version < memory.floor) throw storeErrors.memoryPruned(graph);
  addReader(database, run, memory.id, version);
}

/** Most graphs remember nothing, which takes one statement to find, so this opens its own transaction. */
export function readMemory(
  database: Database,
  namespace: string,
  graph: string,
  after: number,
  upTo?: number,
): MemoryPage {
  if (!findMemory(database, namespace, graph)) return { version: 0, isWhole: true, writes: [] };
  return database.transaction(() => {
    const { id = 0, floor = Infinity, version: latest = 0 } = findMemory(database, namespace, graph) ?? {};
    const version = upTo ?? latest;
    const isWhole = after < floor || after > version;
    const rows = database.rows<{ key: string; write: string; thread: string | null }>(
      READ,
      id,
      isWhole ? 0 : after,
      version,
    );
    const writes = rows.map(({ key, write, thread }) => ({
      graph,
      key: decodeName(key),
      ...JSON.parse(write),
      ...(thread !== null && { thread: decodeName(thread) }),
    }));
    return { version, isWhole, writes };
  }, "BEGIN");
}

/** Removes the chunks and the outdated writes to memory that only this run needed. */
export function releaseRun(database: Database, run: Pick<NewRun, "id" | "namespace">): void {
  releaseChunks(database, run.namespace, `run ${run.id}`);
  const sql = "DELETE FROM memory_readers WHERE run = ? RETURNING memory, version";
  for (const { memory, version } of database.rows<Record<"memory" | "version", number>>(
    sql,
    encodeName(run.id),
  )) {
    const { below = 0, above = 0 } = database.row<Record<string, number>>(NEIGHBOURS, memory, version) ?? {};
    const gone = database.rows<{ serial: number; until: number }>(
      "DELETE FROM memory_writes WHERE memory = ?1 AND until > ?2 AND until <= ?3 AND serial > ?2 RETURNING serial, until",
      ...[memory, below, above],
    );
    for (const { serial, until } of gone) {
      database.run("UPDATE memories SET floor = max(floor, ?) WHERE id = ?", until, memory);
      releaseChunks(database, run.namespace, `write ${serial}`);
    }
  }
}

/** Takes a thread's writes out of each memory, and gives how many were current. Call it once the thread's runs are gone. */
export function forgetThread(database: Database, namespace: string, thread: string): number {
  const name = encodeName(thread);
  const written = database.rows<{ id: number }>(
    `SELECT id FROM memories WHERE namespace = ?
      AND EXISTS (SELECT 1 FROM memory_writes WHERE memory = id AND thread = ?)`,
    ...[encodeName(namespace), name],
  );
  let count = 0;
  for (const { id } of written) {
    const next = "UPDATE store.sqlite_sequence SET seq = seq + 1 WHERE name = 'memory_writes' RETURNING seq";
    const { seq: version } = database.row<{ seq: number }>(next) as { seq: number };
    database.run("UPDATE memories SET version = ?1, floor = ?1 WHERE id = ?2", version, id);
    count += database.run(
      `UPDATE memory_writes SET until = ? ${OF_THREAD} AND until IS NULL`,
      version,
      id,
      name,
    );
    for (const { serial } of database.rows<{ serial: number }>(REMOVE_UNREAD, id, name))
      releaseChunks(database, namespace, `write ${serial}`);
    // The rest go with the last run that began with them.
    database.run(`UPDATE memory_writes SET thread = NULL ${OF_THREAD}`, id, name);
  }
  return count;
}
