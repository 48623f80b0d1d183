import { type NewRun, storeErrors, type ThreadEntry } from "@graph/runtime";
import type { Query } from "./database.ts";
import { decodeName, encodeName, lock } from "./keys.ts";

const ON_THREAD = "WHERE namespace = $1 AND thread = $2";
const LENGTH = `(SELECT coalesce(max(position) + 1, 0) FROM $.threads ${ON_THREAD})`;

/** Call it in a transaction, which then has the thread to itself. It must have `threadLength` entries, if that is given. */
export async function occupyThread(query: Query, run: NewRun, threadLength?: number): Promise<void> {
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
  { namespace, thread }: NewRun,
  entry: ThreadEntry,
): Promise<void> {
  if (thread === undefined) return;
  await lock(query, "thread", namespace, thread);
  await query(
    `INSERT INTO $.threads VALUES ($1, $2, ${LENGTH}, $3)`,
    ...[namespace, thread].map(encodeName),
    JSON.stringify(entry),
  );
}

export async function readThread(
  query: Query,
  namespace: string,
  thread: string,
  length: number | undefined,
): Promise<ThreadEntry[]> {
  const rows = await query<{ entry: string }>(
    `SELECT entry FROM $.threads ${ON_THREAD} ORDER BY position LIMIT $3`,
    ...[namespace, thread].map(encodeName),
    length ?? null,
  );
  return rows.map(({ entry }) => JSON.parse(entry));
}
