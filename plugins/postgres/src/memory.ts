import {
  type MemoryPage,
  type MemoryVersion,
  type NewRun,
  type StoredWrite,
  storeErrors,
} from "@graph/runtime";
import { type Owner, ownChunks, releaseChunks } from "./chunks.ts";
import { addressOf, decodeName, encodeData, encodeName, lock, lockShared } from "./keys.ts";
import type { Query } from "./query.ts";

// Call each function that writes in a transaction. There is one lock for all the memories of a namespace, since
// several could be taken in two orders. It also makes writes commit in the order of their serials.

/** Part of the migration to version 2. Each value that was stored becomes one write. */
export const MEMORY_TABLES = `
  -- The version is the serial of the last write. No version below the floor can be read.
  CREATE TABLE $.memories (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    namespace text NOT NULL,
    graph text NOT NULL,
    version bigint NOT NULL,
    floor bigint NOT NULL,
    UNIQUE (namespace, graph)
  );
  -- The rank orders a memory's keys. "until" is the serial of the write that put this one out of date.
  CREATE TABLE $.memory_writes (
    serial bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    memory bigint NOT NULL,
    address bytea NOT NULL,
    key text NOT NULL,
    rank bigint NOT NULL,
    until bigint,
    write text NOT NULL,
    thread text
  );
  CREATE INDEX ON $.memory_writes (memory, thread) WHERE thread IS NOT NULL;
  CREATE INDEX ON $.memory_writes (memory, until, serial);
  CREATE INDEX ON $.memory_writes (memory, address, serial) WHERE until IS NULL;
  CREATE TABLE $.memory_readers (run text, memory bigint, version bigint NOT NULL, PRIMARY KEY (run, memory));
  CREATE INDEX ON $.memory_readers (memory, version);

  INSERT INTO $.memories (namespace, graph, version, floor) SELECT DISTINCT namespace, graph, 0, 0 FROM $.memory;
  INSERT INTO $.memory_writes (memory, address, key, rank, write)
    SELECT id, address, key, 0, '{"append":false,"value":' || value || '}'
    FROM $.memory JOIN $.memories USING (namespace, graph) ORDER BY serial;
  UPDATE $.memory_writes SET rank = serial;
  UPDATE $.memories SET (version, floor) = (SELECT max(serial), max(serial) FROM $.memory_writes WHERE memory = id);
  DROP TABLE $.memory;
`;

const CURRENT = "FROM $.memory_writes WHERE memory = $1 AND address = $2 AND until IS NULL";
/** Its parts see the rows as they were before it, so the offset counts the earlier writes that stay. */
const WRITE = `WITH added AS (
    INSERT INTO $.memory_writes (memory, address, key, rank, write, thread)
    SELECT $1, $2, $3, coalesce((SELECT rank ${CURRENT} LIMIT 1), $4::bigint + 1), $5, $9
    WHERE NOT ($6 AND EXISTS (SELECT 1 ${CURRENT})) RETURNING serial
  ), outdated AS (
    UPDATE $.memory_writes AS earlier SET until = added.serial FROM added
    WHERE $7::bigint IS NOT NULL AND earlier.serial = ANY (ARRAY(SELECT serial ${CURRENT} ORDER BY serial DESC OFFSET $7))
  ), raised AS (
    UPDATE $.memories SET version = serial, floor = coalesce(nullif(floor, 0), serial) FROM added WHERE id = $1
  ), writer AS (INSERT INTO $.memory_readers SELECT $8, $1, serial FROM added ON CONFLICT DO NOTHING)
  SELECT serial FROM added`;
const BETWEEN = `SELECT key, write, thread, rank, serial FROM $.memory_writes
  WHERE memory = found.id AND serial > found.after AND serial <= found.version`;
/** One statement, so that it sees one version. */
const READ = `SELECT version, after, key, write, thread FROM (
    SELECT id, coalesce($4, version) AS version,
      CASE WHEN $3 BETWEEN floor AND coalesce($4, version) THEN $3::bigint ELSE 0 END AS after
    FROM $.memories WHERE namespace = $1 AND graph = $2
  ) AS found LEFT JOIN LATERAL (
    ${BETWEEN} AND until IS NULL UNION ALL ${BETWEEN} AND until > found.version
  ) AS writes ON true ORDER BY rank, serial`;
/** The writes that began and ended between the versions that other runs need on either side of this one. */
const PRUNE = `WITH gap AS (SELECT
    coalesce((SELECT max(version) FROM $.memory_readers WHERE memory = $1 AND version <= $2), 0) AS below,
    coalesce((SELECT min(version) FROM $.memory_readers WHERE memory = $1 AND version >= $2), 1e18::bigint) AS above
  ), gone AS (
    DELETE FROM $.memory_writes USING gap
    WHERE memory = $1 AND until > below AND until <= above AND serial > below RETURNING serial, until
  ), raised AS (UPDATE $.memories SET floor = greatest(floor, (SELECT max(until) FROM gone)) WHERE id = $1)
  SELECT serial FROM gone`;
const OF_THREAD = "memory IN (SELECT id FROM $.memories WHERE namespace = $1) AND thread = $2";
const OUTDATE = `WITH raised AS (
    UPDATE $.memories SET (version, floor) = (SELECT next, next FROM nextval(pg_get_serial_sequence(
      (SELECT tableoid::regclass::text FROM $.memory_writes LIMIT 1), 'serial')) AS next)
    WHERE namespace = $1 AND EXISTS (SELECT 1 FROM $.memory_writes WHERE memory = id AND thread = $2)
    RETURNING id, version
  ) UPDATE $.memory_writes SET until = version FROM raised WHERE memory = id AND thread = $2 AND until IS NULL RETURNING 1`;
const REMOVE_UNREAD = `DELETE FROM $.memory_writes AS w WHERE ${OF_THREAD} AND NOT EXISTS (
    SELECT 1 FROM $.memory_readers WHERE memory = w.memory AND version >= w.serial AND version < w.until
  ) RETURNING serial`;

export async function writeMemory(query: Query, run: NewRun, writes: readonly StoredWrite[]): Promise<void> {
  if (writes.length > 0) await lock(query, "memory", run.namespace);
  for (const { graph, key, value, append, limit, ifAbsent = false, ifVersion, chunks, ...rest } of writes) {
    const { thread = run.thread ?? run.fromThread ?? null } = rest;
    const place = [run.namespace, graph].map(encodeName);
    const create =
      "INSERT INTO $.memories (namespace, graph, version, floor) VALUES ($1, $2, 0, 0) RETURNING *";
    const [found] = await query(
      "SELECT id, version FROM $.memories WHERE namespace = $1 AND graph = $2",
      ...place,
    );
    const { id, version } = found ?? (await query(create, ...place))[0] ?? {};
    if (ifVersion !== undefined && ifVersion !== Number(version)) throw storeErrors.memoryChanged(graph);
    const staying = !append ? 0 : limit === undefined ? null : Math.min(limit - 1, Number.MAX_SAFE_INTEGER);
    const [added] = await query<{ serial: string }>(
      WRITE,
      ...[id, addressOf(key), encodeName(key), version, encodeData({ append, limit, value })],
      ...[ifAbsent, staying, encodeName(run.id), thread === null ? null : encodeName(thread)],
    );
    if (added) await ownChunks(query, run.namespace, `write ${added.serial}`, chunks);
  }
}

export async function keepVersions(
  query: Query,
  run: NewRun,
  versions: readonly MemoryVersion[],
): Promise<void> {
  if (versions.length > 0) await lockShared(query, ["memory", run.namespace]);
  for (const { graph, version } of versions) {
    const kept = await query(
      `INSERT INTO $.memory_readers SELECT $1, id, $4 FROM $.memories WHERE namespace = $2 AND graph = $3 AND floor <= $4
        ON CONFLICT (run, memory) DO UPDATE SET version = excluded.version RETURNING 1`,
      ...[run.id, run.namespace, graph].map(encodeName),
      version,
    );
    if (kept.length === 0) throw storeErrors.memoryPruned(graph);
  }
}

export async function readMemory(
  query: Query,
  namespace: string,
  graph: string,
  after: number,
  upTo?: number,
): Promise<MemoryPage> {
  const rows = await query<{
    version: string;
    after: string;
    key: string | null;
    write: string;
    thread: string | null;
  }>(READ, ...[encodeName(namespace), encodeName(graph), after, upTo ?? null]);
  return {
    version: Number(rows[0]?.version ?? 0),
    isWhole: Number(rows[0]?.after ?? 0) === 0,
    writes: rows.flatMap(({ key, write, thread }) =>
      key === null
        ? []
        : {
            graph,
            key: decodeName(key),
            ...JSON.parse(write),
            ...(thread !== null && { thread: decodeName(thread) }),
          },
    ),
  };
}

/** Removes the chunks and the outdated writes to memory that only this run needed. */
export async function releaseRun(
  query: Query,
  { id, namespace }: Pick<NewRun, "id" | "namespace">,
): Promise<void> {
  await releaseChunks(query, namespace, [`run ${id}`]);
  await lock(query, "memory", namespace);
  const sql = "DELETE FROM $.memory_readers WHERE run = $1 RETURNING memory, version";
  for (const { memory, version } of await query(sql, encodeName(id))) {
    const gone = await query<{ serial: string }>(PRUNE, memory, version);
    if (gone.length > 0)
      await releaseChunks(
        query,
        namespace,
        gone.map(({ serial }): Owner => `write ${serial}`),
      );
  }
}

/** Takes a thread's writes out of each memory, and gives how many were current. Call it once the thread's runs are gone. */
export async function forgetThread(query: Query, namespace: string, thread: string): Promise<number> {
  const names = [namespace, thread].map(encodeName);
  await lock(query, "memory", namespace);
  const outdated = await query(OUTDATE, ...names);
  const gone = await query<{ serial: string }>(REMOVE_UNREAD, ...names);
  await releaseChunks(
    query,
    namespace,
    gone.map(({ serial }): Owner => `write ${serial}`),
  );
  // The rest go with the last run that began with them.
  await query(`UPDATE $.memory_writes SET thread = NULL WHERE ${OF_THREAD}`, ...names);
  return outdated.length;
}
