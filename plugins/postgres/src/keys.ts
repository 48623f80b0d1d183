import { createHash } from "node:crypto";
import type { Query } from "./query.ts";

/** PostgreSQL's text takes no NUL and no lone surrogate. JSON's escapes keep both, and leave an ordinary name as it is. */
export const encodeName = (name: string): string => JSON.stringify(name).slice(1, -1);

export const encodeOptional = (name: string | undefined): string | null =>
  name === undefined ? null : encodeName(name);

export const decodeName = (stored: string): string => JSON.parse(`"${stored}"`);

/** The runtime begins its references with U+FDD0, which a database in an encoding such as WIN1252 has only as an escape. */
export const encodeData = (data: unknown): string => JSON.stringify(data).replaceAll("\uFDD0", "\\uFDD0");

export const addressOf = (...names: string[]): Buffer =>
  createHash("sha256").update(JSON.stringify(names)).digest();

const keyOf = (names: string[]): string => String(addressOf(...names).readBigInt64BE());

/** Until the transaction ends. It stands for rows that may not exist yet. */
export function lock(query: Query, ...names: string[]): Promise<unknown> {
  return query("SELECT pg_advisory_xact_lock($1)", keyOf(names));
}

/** Takes several, in their order. */
export function lockShared(query: Query, ...locks: string[][]): Promise<unknown> {
  return query("SELECT pg_advisory_xact_lock_shared(key) FROM unnest($1::bigint[]) AS key", locks.map(keyOf));
}
