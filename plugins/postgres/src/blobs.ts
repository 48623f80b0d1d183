import { storeErrors } from "@graph/runtime";
import type { Query } from "./database.ts";
import { addressOf, encodeName } from "./keys.ts";

export async function putBlob(query: Query, id: string, key: string, bytes: Uint8Array): Promise<void> {
  const found = await query(
    `WITH run AS (SELECT serial FROM $.runs WHERE id = $1 FOR KEY SHARE),
      added AS (INSERT INTO $.blobs SELECT serial, $2, $3 FROM run ON CONFLICT DO NOTHING)
      SELECT 1 FROM run`,
    ...[encodeName(id), addressOf(key), bytes],
  );
  if (found.length === 0) throw storeErrors.unknownRun(id);
}

export async function readBlob(query: Query, id: string, key: string): Promise<Uint8Array | undefined> {
  const [row] = await query<{ bytes: Uint8Array }>(
    "SELECT bytes FROM $.blobs WHERE run = (SELECT serial FROM $.runs WHERE id = $1) AND address = $2",
    encodeName(id),
    addressOf(key),
  );
  return row?.bytes;
}
