import type { Json, RecordQuery, StoredRecord } from "@graph/runtime";
import { Conditions } from "./conditions.ts";
import { decodeName, encodeName, encodeOptional, lock } from "./keys.ts";
import { prepared, type Query } from "./query.ts";

type Row = { key: string; namespace: string | null; value: string; expiresAt: number | null };

/** A write that is tried again must find its own name, so a record that is removed leaves a row with no value. */
const REMOVED_KEPT_MS = 3_600_000;
/** Each write removes more expired records than it can add. */
const SWEEP = `DELETE FROM $.records WHERE (kind, key) IN
  (SELECT kind, key FROM $.records WHERE expires_at <= $1 LIMIT 16 FOR UPDATE SKIP LOCKED)`;

export async function findRecords(query: Query, asked: RecordQuery): Promise<StoredRecord[]> {
  const { kind } = asked;
  const where = new Conditions(asked.limit)
    .add("kind = ? AND value IS NOT NULL AND (expires_at IS NULL OR expires_at > ?)", kind, asked.now)
    .add("key = ?", asked.key)
    .add("namespace = ?", asked.namespace)
    .add("key > ?", asked.after);
  const sql = `SELECT key, namespace, value, expires_at AS "expiresAt" FROM $.records WHERE ${where} ORDER BY key LIMIT $1`;
  // Each model call looks for its budget by key.
  return (await query<Row>(asked.key === undefined ? sql : prepared(sql), ...where.values)).map(
    ({ key, namespace, value, expiresAt }) => ({
      kind,
      key: decodeName(key),
      value: JSON.parse(value),
      namespace: namespace === null ? undefined : decodeName(namespace),
      expiresAt: expiresAt ?? undefined,
    }),
  );
}

/** Call it in a transaction. `write` is a UUID that is the same for each try. */
export async function swapRecord(
  query: Query,
  { kind, key, namespace, value, expiresAt }: StoredRecord,
  { expected, now, write }: { expected: Json | undefined; now: number; write: string },
): Promise<boolean> {
  const name = [kind, key].map(encodeName);
  await lock(query, "record", kind, key);
  const [current] = await query<{ value: string | null; write: string }>(
    `SELECT CASE WHEN expires_at IS NULL OR expires_at > $3 THEN value END AS value, write
      FROM $.records WHERE kind = $1 AND key = $2 FOR UPDATE`,
    ...[...name, now],
  );
  if (current?.write === write) return true;
  if ((current?.value ?? undefined) !== JSON.stringify(expected)) return false;
  await query(
    `INSERT INTO $.records VALUES ($1, $2, $3, $4, $5, $6)
      ON CONFLICT (kind, key) DO UPDATE SET namespace = $3, expires_at = $4, write = $5, value = $6`,
    ...[
      ...name,
      encodeOptional(namespace),
      value === undefined ? now + REMOVED_KEPT_MS : (expiresAt ?? null),
    ],
    ...[write, JSON.stringify(value) ?? null],
  );
  await query(SWEEP, now);
  return true;
}
