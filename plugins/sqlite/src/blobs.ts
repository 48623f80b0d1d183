import { storeErrors } from "@graph/runtime";
import type { Database } from "./database.ts";
import { encodeName } from "./names.ts";
import { findRun } from "./runs.ts";

/** Call it in a transaction. */
export function putBlob(database: Database, id: string, key: string, bytes: Uint8Array): void {
  if (!findRun(database, id)) throw storeErrors.unknownRun(id);
  database.run(
    "INSERT INTO blobs VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
    ...[id, key].map(encodeName),
    bytes,
  );
}

export function readBlob(database: Database, id: string, key: string): Uint8Array | undefined {
  const sql = "SELECT bytes FROM blobs WHERE run = ? AND key = ?";
  return database.row<{ bytes: Uint8Array }>(sql, ...[id, key].map(encodeName))?.bytes;
}

export function removeBlobs(database: Database, id: string): void {
  database.run("DELETE FROM blobs WHERE run = ?", encodeName(id));
}
