import { type JsonObject, type MemoryWrite, remembered } from "@graph/runtime";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";

/** Call it in a transaction, so that no other write comes between reading the value and replacing it. */
export function writeMemory(database: Database, namespace: string, write: MemoryWrite): void {
  const address = [namespace, write.graph, write.key].map(encodeName);
  const current = database.row<{ value: string }>(
    "SELECT value FROM memory WHERE namespace = ? AND graph = ? AND key = ?",
    ...address,
  );
  database.run(
    "INSERT INTO memory VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
    ...address,
    JSON.stringify(remembered(current && JSON.parse(current.value), write)),
  );
}

export function readMemory(database: Database, namespace: string, graph: string): JsonObject {
  const rows = database.rows<{ key: string; value: string }>(
    "SELECT key, value FROM memory WHERE namespace = ? AND graph = ? ORDER BY rowid",
    encodeName(namespace),
    encodeName(graph),
  );
  return Object.fromEntries(rows.map(({ key, value }) => [decodeName(key), JSON.parse(value)]));
}
