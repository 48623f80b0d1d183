import { isList, type Json } from "@graph/spec/json";

/** A small flat value is quicker to copy again than to remember. */
const MOST_PARTS_COPIED_AGAIN = 16;

/**
 * A copy of a frozen value that user code may change. With `copies`, a part that is held twice is copied once.
 * `structuredClone` would cost as much as the rest of a visit.
 */
export function mutableCopy<T extends Json>(value: T, copies?: Map<object, Json>): T {
  if (typeof value !== "object" || value === null) return value;
  const known = copies?.get(value);
  if (known) return known as T;
  const copy = (isList(value) ? [...value] : { ...(value as object) }) as Record<string | number, Json>;
  const keys = isList(value) ? value.keys() : Object.keys(value);
  let weight = 0;
  for (const key of keys) {
    const part = copy[key];
    const isNested = typeof part === "object" && part !== null;
    if (isNested) copy[key] = mutableCopy(part, copies);
    weight += isNested ? Infinity : 1;
  }
  if (weight > MOST_PARTS_COPIED_AGAIN) copies?.set(value, copy);
  return copy as T;
}
