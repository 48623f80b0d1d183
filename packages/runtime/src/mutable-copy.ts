import { isList, type Json, mapValues } from "@graph/spec/json";

/**
 * A copy of a frozen value that user code may change. With `copies`, a part that is held twice is copied once.
 * `structuredClone` would cost as much as the rest of a visit.
 */
export function mutableCopy<T extends Json>(value: T, copies?: Map<object, Json>): T {
  if (typeof value !== "object" || value === null) return value;
  const copyPart = (part: Json): Json => mutableCopy(part, copies);
  const copy = copies?.get(value) ?? (isList(value) ? value.map(copyPart) : mapValues(value, copyPart));
  copies?.set(value, copy);
  return copy as T;
}
