import type { Chunk, Chunks } from "@graph/runtime";
import type { Database } from "./database.ts";
import { encodeName } from "./names.ts";

// Call each function that writes in a transaction.

/** Part of the migration to version 3. An executor's blobs become chunks of one piece, under the keys that they had. */
export const CHUNK_TABLES = `
  CREATE TABLE store.chunks (
    id INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    key TEXT NOT NULL,
    text TEXT NOT NULL,
    -- Last, since SQLite reads a row from its start.
    bytes BLOB,
    UNIQUE (namespace, key)
  ) STRICT;
  CREATE TABLE store.chunk_parts (chunk INTEGER, part INTEGER, PRIMARY KEY (chunk, part)) STRICT, WITHOUT ROWID;
  CREATE INDEX store.chunk_parts_by_part ON chunk_parts (part);
  CREATE TABLE store.chunk_owners (
    namespace TEXT,
    owner TEXT,
    chunk INTEGER,
    PRIMARY KEY (namespace, owner, chunk)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX store.chunk_owners_by_chunk ON chunk_owners (chunk);
  CREATE TABLE store.uploads (chunk INTEGER PRIMARY KEY, until REAL NOT NULL) STRICT;
  CREATE INDEX store.uploads_by_expiry ON uploads (until);

  INSERT OR IGNORE INTO store.chunks (namespace, key, text)
    SELECT namespace, key, json_quote(CAST(blobs.bytes AS TEXT)) FROM store.blobs JOIN store.runs ON run = runs.id;
  INSERT INTO store.chunk_owners SELECT namespace, 'run ' || run, chunks.id
    FROM store.blobs JOIN store.runs ON run = runs.id JOIN store.chunks USING (namespace, key);
  DROP TABLE store.blobs;
`;

/** What keeps a chunk: a run by its id, a thread by its name, or a write to memory by its serial. */
export type Owner = `${"run" | "thread" | "write"} ${string}`;

const WITH_KEYS = "FROM chunks WHERE namespace = ? AND key IN (SELECT value FROM json_each(?))";
const INSERT = "INSERT OR IGNORE INTO chunks (namespace, key, text, bytes) VALUES (?, ?, ?, ?)";
const INSERT_PARTS = `INSERT INTO chunk_parts SELECT last_insert_rowid(), id ${WITH_KEYS}`;
const READ = `WITH RECURSIVE needed (id) AS (
    SELECT id ${WITH_KEYS} UNION SELECT part FROM needed JOIN chunk_parts ON chunk = needed.id
  ) SELECT key, text FROM needed CROSS JOIN chunks USING (id)`;
const REMOVE_UNUSED = `DELETE FROM chunks WHERE id = ?
  AND NOT EXISTS (SELECT 1 FROM chunk_parts WHERE part = id)
  AND NOT EXISTS (SELECT 1 FROM chunk_owners WHERE chunk = id)
  AND NOT EXISTS (SELECT 1 FROM uploads WHERE chunk = id)`;

export function putChunks(
  database: Database,
  { id, namespace }: { id: string; namespace: string },
  { added, roots }: Chunks,
): void {
  const space = encodeName(namespace);
  const byKey = new Map(added.map((chunk) => [chunk.key, chunk]));
  // From the roots down, since a chunk that is stored has all its parts.
  const put = (key: string): void => {
    const chunk = byKey.get(key);
    if (!chunk || database.row("SELECT 1 FROM chunks WHERE namespace = ? AND key = ?", space, key)) return;
    for (const part of chunk.parts) put(part);
    database.run(INSERT, space, key, chunk.text, chunk.bytes ?? null);
    if (chunk.parts.length > 0) database.run(INSERT_PARTS, space, JSON.stringify(chunk.parts));
  };
  for (const root of roots) put(root);
  ownChunks(database, namespace, `run ${id}`, roots);
  database.run(`DELETE FROM uploads WHERE chunk IN (SELECT id ${WITH_KEYS})`, space, JSON.stringify(roots));
}

export function upload(database: Database, namespace: string, chunk: Chunk, until: number): void {
  const space = encodeName(namespace);
  database.run(INSERT, space, chunk.key, chunk.text, chunk.bytes ?? null);
  database.run(
    `INSERT OR REPLACE INTO uploads SELECT id, ? ${WITH_KEYS}`,
    until,
    space,
    JSON.stringify([chunk.key]),
  );
}

export function dropUploads(database: Database, now: number): void {
  removeUnused(database, database.rows("DELETE FROM uploads WHERE until <= ? RETURNING chunk AS id", now));
}

export function ownChunks(
  database: Database,
  namespace: string,
  owner: Owner,
  keys: readonly string[] = [],
): void {
  if (keys.length === 0) return;
  database.run(
    `INSERT OR IGNORE INTO chunk_owners SELECT namespace, ?, id ${WITH_KEYS}`,
    ...[owner, namespace].map(encodeName),
    JSON.stringify(keys),
  );
}

/** Removes the chunks that only this owner needed. */
export function releaseChunks(database: Database, namespace: string, owner: Owner): void {
  const freed = database.rows<{ id: number }>(
    "DELETE FROM chunk_owners WHERE namespace = ? AND owner = ? RETURNING chunk AS id",
    ...[namespace, owner].map(encodeName),
  );
  removeUnused(database, freed);
}

function removeUnused(database: Database, freed: { id: number }[]): void {
  for (const { id } of freed) {
    if (!database.run(REMOVE_UNUSED, id)) continue;
    const parts = database.rows<{ id: number }>(
      "DELETE FROM chunk_parts WHERE chunk = ? RETURNING part AS id",
      id,
    );
    freed.push(...parts);
  }
}

export function readChunks(
  database: Database,
  namespace: string,
  keys: readonly string[],
): Pick<Chunk, "key" | "text">[] {
  return database.rows(READ, encodeName(namespace), JSON.stringify(keys));
}

export function readBytes(database: Database, namespace: string, key: string): Uint8Array | undefined {
  const sql = "SELECT bytes FROM chunks WHERE namespace = ? AND key = ?";
  return database.row<{ bytes: Uint8Array | null }>(sql, encodeName(namespace), key)?.bytes ?? undefined;
}
