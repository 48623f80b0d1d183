import type { Chunk, Chunks } from "@graph/runtime";
import { decodeName, encodeName, lock, lockShared } from "./keys.ts";
import type { Query } from "./query.ts";

// Call each function that writes in a transaction. Of a namespace's locks, take that of its chunks first.

/** Part of the migration to version 2. An executor's blobs become chunks of one piece, under the keys that they had. */
export const CHUNK_TABLES = `
  CREATE TABLE $.chunks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    namespace text NOT NULL,
    key text NOT NULL,
    text text NOT NULL,
    bytes bytea,
    UNIQUE (namespace, key)
  );
  -- Media is compressed already, and a slice of what is not compressed again is read without the rest.
  ALTER TABLE $.chunks ALTER COLUMN bytes SET STORAGE EXTERNAL;
  CREATE TABLE $.uploads (chunk bigint PRIMARY KEY, namespace text NOT NULL, until double precision NOT NULL);
  CREATE INDEX ON $.uploads (until);
  CREATE TABLE $.chunk_parts (chunk bigint, part bigint, PRIMARY KEY (chunk, part));
  CREATE INDEX ON $.chunk_parts (part);
  CREATE TABLE $.chunk_owners (namespace text, owner text, chunk bigint, PRIMARY KEY (namespace, owner, chunk));
  CREATE INDEX ON $.chunk_owners (chunk);

  INSERT INTO $.chunks (namespace, key, text)
    SELECT namespace, encode(sha256(bytes), 'hex'), to_json(convert_from(bytes, 'UTF8'))::text
    FROM $.blobs JOIN $.runs ON run = serial ON CONFLICT DO NOTHING;
  INSERT INTO $.chunk_owners SELECT runs.namespace, 'run ' || runs.id, chunks.id FROM $.blobs JOIN $.runs ON run = serial
    JOIN $.chunks ON chunks.namespace = runs.namespace AND key = encode(sha256(blobs.bytes), 'hex') ON CONFLICT DO NOTHING;
  DROP TABLE $.blobs;
`;

/** What keeps a chunk: a run by its id, a thread by its name, or a write to memory by its serial. */
export type Owner = `${"run" | "thread" | "write"} ${string}`;

const WITH_KEYS = "FROM $.chunks WHERE namespace = $1 AND key = ANY ($2)";
/** In one order, so that two writers of the same chunks never wait for each other in a circle. */
const INSERT = `INSERT INTO $.chunks (namespace, key, text)
  SELECT $1, key, text FROM unnest($2::text[], $3::text[]) AS added (key, text) ORDER BY key
  ON CONFLICT DO NOTHING RETURNING id, key`;
const INSERT_FILE = `INSERT INTO $.chunks (namespace, key, text, bytes) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`;
/** One that is locked is being ended or renewed by another. */
const END_UPLOADS = `DELETE FROM $.uploads WHERE chunk = ANY (ARRAY(
    SELECT chunk FROM $.uploads WHERE chunk = ANY (ARRAY(SELECT id ${WITH_KEYS})) FOR UPDATE SKIP LOCKED))`;
/** The driver gets bytes as text of twice their size. */
const SLICE_BYTES = 4 * 2 ** 20;
// The subqueries keep to the indexes, where a join is planned from statistics that a new table lacks.
const INSERT_PARTS = `INSERT INTO $.chunk_parts
  SELECT chunk, (SELECT id FROM $.chunks WHERE namespace = $1 AND key = part)
  FROM unnest($2::bigint[], $3::text[]) AS added (chunk, part)`;
const READ = `WITH RECURSIVE needed (id) AS (
    SELECT id ${WITH_KEYS} UNION SELECT unnest(ARRAY(SELECT part FROM $.chunk_parts WHERE chunk = needed.id)) FROM needed
  ) SELECT key, text FROM $.chunks WHERE id = ANY (ARRAY(SELECT id FROM needed))`;
const REMOVE_UNUSED = `WITH gone AS (
    DELETE FROM $.chunks WHERE id = ANY ($1) AND NOT EXISTS (SELECT 1 FROM $.chunk_parts WHERE part = id)
      AND NOT EXISTS (SELECT 1 FROM $.chunk_owners WHERE chunk = id)
      AND NOT EXISTS (SELECT 1 FROM $.uploads WHERE chunk = id) RETURNING id
  ) DELETE FROM $.chunk_parts WHERE chunk = ANY (ARRAY(SELECT id FROM gone)) RETURNING part AS id`;

export async function putChunks(
  query: Query,
  { id, namespace }: { id: string; namespace: string },
  { added, roots }: Chunks,
): Promise<void> {
  const space = encodeName(namespace);
  // Or else a chunk that is found here could be removed before this run owns it.
  await lockShared(query, ["chunks", namespace]);
  const missing = new Map(added.map((chunk) => [chunk.key, chunk]));
  for (const { key } of await query<{ key: string }>(`SELECT key ${WITH_KEYS}`, space, [...missing.keys()]))
    missing.delete(key);
  const files = [...missing.values()].filter(({ bytes }) => bytes).sort((a, b) => (a.key < b.key ? -1 : 1));
  for (const { key, text, bytes } of files) {
    await query(INSERT_FILE, space, key, text, bytes);
    missing.delete(key);
  }
  if (missing.size > 0) {
    const texts = Array.from(missing.values(), ({ text }) => text);
    const inserted = await query<{ id: string; key: string }>(INSERT, space, [...missing.keys()], texts);
    const parts = inserted.flatMap((row) =>
      (missing.get(row.key) as Chunk).parts.map((part) => [row.id, part]),
    );
    if (parts.length > 0)
      await query(
        INSERT_PARTS,
        space,
        parts.map(([chunk]) => chunk),
        parts.map(([, part]) => part),
      );
  }
  await ownChunks(query, namespace, `run ${id}`, roots);
  await query(END_UPLOADS, space, roots);
}

export async function upload(query: Query, namespace: string, chunk: Chunk, until: number): Promise<void> {
  const space = encodeName(namespace);
  await lockShared(query, ["chunks", namespace]);
  await query(INSERT_FILE, space, chunk.key, chunk.text, chunk.bytes ?? null);
  await query(
    `INSERT INTO $.uploads SELECT id, namespace, $3 ${WITH_KEYS} ON CONFLICT (chunk) DO UPDATE SET until = $3`,
    ...[space, [chunk.key], until],
  );
}

export async function namespacesWithOldUploads(query: Query, now: number): Promise<string[]> {
  const sql = "SELECT DISTINCT namespace FROM $.uploads WHERE until <= $1";
  return (await query<{ namespace: string }>(sql, now)).map(({ namespace }) => decodeName(namespace));
}

export async function dropUploads(query: Query, namespace: string, now: number): Promise<void> {
  await lock(query, "chunks", namespace);
  const sql = "DELETE FROM $.uploads WHERE namespace = $1 AND until <= $2 RETURNING chunk AS id";
  await removeUnused(query, await query(sql, encodeName(namespace), now));
}

/** For chunks that the caller's run has, which nobody can remove meanwhile. */
export async function ownChunks(
  query: Query,
  namespace: string,
  owner: Owner,
  keys: readonly string[] = [],
): Promise<void> {
  if (keys.length === 0) return;
  await query(
    `INSERT INTO $.chunk_owners SELECT namespace, $3, id ${WITH_KEYS} ON CONFLICT DO NOTHING`,
    ...[encodeName(namespace), keys, encodeName(owner)],
  );
}

/** Removes the chunks that only these owners needed. */
export async function releaseChunks(
  query: Query,
  namespace: string,
  owners: readonly Owner[],
): Promise<void> {
  await lock(query, "chunks", namespace);
  const freed = await query<{ id: string }>(
    "DELETE FROM $.chunk_owners WHERE namespace = $1 AND owner = ANY ($2) RETURNING chunk AS id",
    ...[encodeName(namespace), owners.map(encodeName)],
  );
  await removeUnused(query, freed);
}

async function removeUnused(query: Query, chunks: { id: string }[]): Promise<void> {
  for (let freed = chunks; freed.length > 0; )
    freed = await query(
      REMOVE_UNUSED,
      freed.map(({ id }) => id),
    );
}

export function readChunks(
  query: Query,
  namespace: string,
  keys: readonly string[],
): Promise<Pick<Chunk, "key" | "text">[]> {
  return query(READ, encodeName(namespace), keys);
}

/** A key always stands for the same bytes, so the slices need no transaction. */
export async function readBytes(
  query: Query,
  namespace: string,
  key: string,
): Promise<Uint8Array | undefined> {
  const sql = `SELECT octet_length(bytes) AS size, substring(bytes FROM $3::integer FOR ${SLICE_BYTES}) AS slice
    ${WITH_KEYS} AND bytes IS NOT NULL`;
  let bytes: Uint8Array | undefined;
  for (let from = 0; !bytes || from < bytes.length; from += SLICE_BYTES) {
    const [row] = await query<{ size: number; slice: Uint8Array }>(
      sql,
      encodeName(namespace),
      [key],
      from + 1,
    );
    if (!row) return undefined;
    bytes ??= new Uint8Array(row.size);
    bytes.set(row.slice, from);
  }
  return bytes;
}
