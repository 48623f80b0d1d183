import { type JsonObject, type MemoryWrite, remembered } from "@graph/runtime";
import type { Query } from "./database.ts";
import { addressOf, decodeName, encodeName, lock } from "./keys.ts";

/** Call it in a transaction. One lock for the namespace, since several could be taken in two orders. */
export async function writeMemory(
  query: Query,
  namespace: string,
  writes: readonly MemoryWrite[],
): Promise<void> {
  if (writes.length > 0) await lock(query, "memory", namespace);
  for (const write of writes) {
    const place = [encodeName(namespace), encodeName(write.graph), addressOf(write.key)];
    const sql = "SELECT value FROM $.memory WHERE namespace = $1 AND graph = $2 AND address = $3";
    const [current] = write.append || write.ifAbsent ? await query<{ value: string }>(sql, ...place) : [];
    await query(
      `INSERT INTO $.memory (namespace, graph, address, key, value) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (namespace, graph, address) DO UPDATE SET value = excluded.value`,
      ...place,
      encodeName(write.key),
      JSON.stringify(remembered(current && JSON.parse(current.value), write)),
    );
  }
}

export async function readMemory(query: Query, namespace: string, graph: string): Promise<JsonObject> {
  const rows = await query<{ key: string; value: string }>(
    "SELECT key, value FROM $.memory WHERE namespace = $1 AND graph = $2 ORDER BY serial",
    ...[namespace, graph].map(encodeName),
  );
  return Object.fromEntries(rows.map(({ key, value }) => [decodeName(key), JSON.parse(value)]));
}
