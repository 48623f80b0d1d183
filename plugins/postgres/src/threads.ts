import { randomUUID } from "node:crypto";
import { type NewRun, type RunChanges, type Store, storeErrors, type Turn } from "@graph/runtime";
import { ownChunks } from "./chunks.ts";
import { decodeName, encodeData, encodeName, lock, lockShared } from "./keys.ts";
import type { Query } from "./query.ts";

/** Part of the migration to version 2. */
export const THREAD_COLUMNS = `
  ALTER TABLE $.threads ADD COLUMN stamp text NOT NULL DEFAULT '', ADD COLUMN run text, ADD COLUMN rewinds_to integer;
`;

export type Rewinding = Parameters<Store["rewind"]>[3];

const ON_THREAD = "WHERE namespace = $1 AND thread = $2";
const LENGTH = `(SELECT coalesce(max(position) + 1, 0) FROM $.threads ${ON_THREAD})`;

/** Call it in a transaction, which then has the thread to itself. It must have `threadLength` entries, if that is given. */
export async function occupyThread(
  query: Query,
  run: Pick<NewRun, "id" | "namespace" | "thread">,
  threadLength?: number,
): Promise<void> {
  const { id, namespace, thread } = run;
  if (thread === undefined) return;
  await lock(query, "thread", namespace, thread);
  const [found] = await query<{ occupant: string | null; length: number }>(
    `SELECT (SELECT id FROM $.runs ${ON_THREAD} AND status IN ('running', 'paused') AND id <> $3 LIMIT 1) AS occupant,
      ${LENGTH} AS length`,
    ...[namespace, thread, id].map(encodeName),
  );
  if (typeof found?.occupant === "string") throw storeErrors.threadBusy(thread, decodeName(found.occupant));
  if (threadLength !== undefined && found?.length !== threadLength) throw storeErrors.threadBusy(thread);
}

/** Call it in a transaction. */
export async function extendThread(
  query: Query,
  { id, namespace, thread }: NewRun,
  changes: RunChanges,
): Promise<void> {
  if (thread === undefined || !changes.thread) return;
  await lock(query, "thread", namespace, thread);
  await query(
    `INSERT INTO $.threads VALUES ($1, $2, ${LENGTH}, $3, $4, $5)`,
    ...[encodeName(namespace), encodeName(thread), encodeData(changes.thread), randomUUID(), encodeName(id)],
  );
  await ownChunks(query, namespace, `thread ${thread}`, changes.threadChunks);
}

/** Call it in a transaction. `stamp` is the same for each try. */
export async function rewindThread(
  query: Query,
  namespace: string,
  thread: string,
  length: number,
  stamp: string,
  turn: Rewinding,
): Promise<void> {
  const place = [namespace, thread].map(encodeName);
  // Or else the turn could outlast an erasure.
  await lockShared(query, ["namespace", namespace]);
  await lock(query, "thread", namespace, thread);
  const done = await query(
    `SELECT 1 FROM $.threads ${ON_THREAD} AND position > $3 AND stamp = $4`,
    ...place,
    length,
    stamp,
  );
  if (done.length > 0) return;
  await occupyThread(query, { id: "", namespace, thread }, turn?.threadLength);
  await query(
    `INSERT INTO $.threads SELECT $1, $2, ${LENGTH}, $5, $4, NULL, $3 WHERE $3 < ${LENGTH}`,
    ...[...place, length, stamp, encodeData(turn?.entry ?? {})],
  );
}

export async function readThread(
  query: Query,
  namespace: string,
  thread: string,
  length: number,
  after: number,
): Promise<Turn[]> {
  const rows = await query<{ entry: string; stamp: string; run: string | null; rewindsTo: number | null }>(
    `SELECT entry, stamp, run, rewinds_to AS "rewindsTo" FROM $.threads ${ON_THREAD}
      AND position >= $3 AND position < $4 ORDER BY position`,
    ...[encodeName(namespace), encodeName(thread), after, Math.min(length, 2 ** 31 - 1)],
  );
  return rows.map(({ entry, stamp, run, rewindsTo }) => ({
    stamp,
    ...(run !== null && { run: decodeName(run) }),
    entry: JSON.parse(entry),
    ...(rewindsTo !== null && { rewindsTo }),
  }));
}
