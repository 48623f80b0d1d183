import { type InboxMessage, storeErrors } from "@graph/runtime";
import { addressOf, decodeName, encodeData, encodeName } from "./keys.ts";
import type { Query } from "./query.ts";

/** Call it in a transaction. `write` is a UUID that is the same for each try. */
export async function postMessage(
  query: Query,
  id: string,
  message: InboxMessage,
  { write, channel }: { write: string; channel: string },
): Promise<boolean> {
  // Posts take turns, so that none is committed with a lower position than one that has been read.
  const sql = "SELECT serial, inbox_length + 1 AS position FROM $.runs WHERE id = $1 FOR NO KEY UPDATE";
  const [run] = await query<{ serial: string; position: number }>(sql, encodeName(id));
  if (!run) throw storeErrors.unknownRun(id);
  const [first] = await query<{ write: string; position: number }>(
    `INSERT INTO $.inbox (run, address, write, message, position) VALUES ($1, $2, $3, $4, $5)
      ON CONFLICT (run, address) DO UPDATE SET write = inbox.write RETURNING write, position`,
    ...[run.serial, addressOf(message.key), write, encodeData(message), run.position],
  );
  if (first?.write !== write) return false;
  // The count is in the run's row, where a holder that pauses at this moment sees it.
  await query(
    `UPDATE $.runs SET inbox_length = greatest(inbox_length, $5),
      wake_at = least(wake_at, CASE WHEN status = 'paused' AND executor IS NULL THEN $2::float8 END)
      WHERE serial = $1 RETURNING pg_notify($3, $4)`,
    ...[run.serial, message.at, channel, JSON.stringify(id), first.position],
  );
  return true;
}

export async function readInbox(query: Query, id: string, after: number): Promise<InboxMessage[]> {
  const rows = await query<{ message: string }>(
    "SELECT message FROM $.inbox WHERE run = (SELECT serial FROM $.runs WHERE id = $1) AND position > $2 ORDER BY position",
    encodeName(id),
    after,
  );
  return rows.map(({ message }) => JSON.parse(message));
}

export async function runsWithMessages(query: Query, ids: readonly string[]): Promise<string[]> {
  const rows = await query<{ id: string }>(
    "SELECT id FROM $.runs WHERE id = ANY ($1) AND EXISTS (SELECT 1 FROM $.inbox WHERE run = runs.serial)",
    ids.map(encodeName),
  );
  return rows.map(({ id }) => decodeName(id));
}
