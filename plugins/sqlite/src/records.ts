import type { Json, RecordQuery, StoredRecord } from "@graph/runtime";
import { Conditions, limitOf } from "./conditions.ts";
import type { Database } from "./database.ts";
import { decodeName, encodeName, encodeOptional } from "./names.ts";

type Row = { key: string; namespace: string | null; value: string; expiresAt: number | null };

const IS_FRESH = "(expires_at IS NULL OR expires_at > ?)";
/** Each write removes more expired records than it can add. */
const SWEEP = "DELETE FROM records WHERE rowid IN (SELECT rowid FROM records WHERE expires_at <= ? LIMIT 16)";

export function findRecords(database: Database, query: RecordQuery): StoredRecord[] {
  const where = new Conditions()
    .add(`kind = ? AND ${IS_FRESH}`, query.kind, query.now)
    .add("key = ?", query.key)
    .add("namespace = ?", query.namespace)
    .add("key > ?", query.after);
  const sql = `SELECT key, namespace, value, expires_at AS expiresAt FROM records WHERE ${where} ORDER BY key LIMIT ?`;
  return database.rows<Row>(sql, ...where.parameters, limitOf(query.limit)).map((row) => ({
    kind: query.kind,
    key: decodeName(row.key),
    ...(row.namespace !== null && { namespace: decodeName(row.namespace) }),
    value: JSON.parse(row.value),
    ...(row.expiresAt !== null && { expiresAt: row.expiresAt }),
  }));
}

/** Call it in a transaction. */
export function swapRecord(
  database: Database,
  record: StoredRecord,
  expected: Json | undefined,
  now: number,
): boolean {
  const { kind, key, namespace, value, expiresAt = null } = record;
  const name = [kind, key].map(encodeName);
  const sql = `SELECT value FROM records WHERE kind = ? AND key = ? AND ${IS_FRESH}`;
  if (database.row<Row>(sql, ...name, now)?.value !== JSON.stringify(expected)) return false;
  database.run(SWEEP, now);
  database.run("DELETE FROM records WHERE kind = ? AND key = ?", ...name);
  if (value === undefined) return true;
  const rest = [encodeOptional(namespace), expiresAt, JSON.stringify(value)];
  database.run("INSERT INTO records VALUES (?, ?, ?, ?, ?)", ...name, ...rest);
  return true;
}
