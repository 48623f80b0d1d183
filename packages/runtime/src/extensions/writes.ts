import { isList, type Json, type JsonObject } from "@graph/spec/json";

// What a run leaves for later runs: an entry in its thread, and writes to memory.

/**
 * A whole value, the items added to a list, or the keys and positions that changed in the last whole value. First, a
 * history loses the messages that the runs in `replaces` left when they ended unfinished.
 */
export type FieldChange =
  | { value: Json }
  | (({ append: readonly Json[] } | { patch: JsonObject }) & { replaces?: readonly string[] });

/** What one run did to each `scope: thread` field. */
export type ThreadEntry = Record<string, FieldChange>;

export interface MemoryWrite {
  graph: string;
  key: string;
  value: Json;
  append: boolean;
  limit?: number;
  /** A key that has a value keeps it. */
  ifAbsent?: boolean;
  /** It is erased with this thread. Default: the run's `thread` or `fromThread`. Null for a value that is only moved. */
  thread?: string | null;
}

/** A memory as it was at one time. */
export interface MemoryVersion {
  graph: string;
  version: number;
}

/** The value of a memory key after a write. */
export function remembered(current: Json | undefined, { value, append, limit, ifAbsent }: MemoryWrite): Json {
  if (ifAbsent && current !== undefined) return current;
  if (!append) return value;
  const list = isList(current) ? [...current] : current === undefined || current === null ? [] : [current];
  return list.push(value) > (limit ?? Infinity) ? list.slice(-(limit as number)) : list;
}
