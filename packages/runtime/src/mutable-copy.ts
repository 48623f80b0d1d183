import { isList, type Json, type JsonObject } from "@graph/spec/json";

/** Up to here, copying an object of plain fields again costs less than remembering its copy. */
const MOST_FIELDS_COPIED_AGAIN = 8;

/**
 * A copy of a frozen value that user code may change. With `copies`, a large part that is held twice is copied
 * once. `structuredClone` would cost as much as the rest of a visit.
 */
export function mutableCopy<T extends Json>(value: T, copies?: Map<object, Json>): T {
  if (typeof value !== "object" || value === null) return value;
  const known = copies?.get(value);
  if (known !== undefined) return known as T;
  return (isList(value) ? copyList(value, copies) : copyObject(value, copies)) as T;
}

function copyList(list: readonly Json[], copies: Map<object, Json> | undefined): Json {
  const copy = list.map((item) => mutableCopy(item, copies));
  copies?.set(list, copy);
  return copy;
}

function copyObject(object: JsonObject, copies: Map<object, Json> | undefined): Json {
  const copy = { ...object };
  let weight = 0;
  for (const key of Object.keys(object)) {
    const field = object[key];
    const isNested = typeof field === "object" && field !== null;
    if (isNested) copy[key] = mutableCopy(field, copies);
    weight += isNested ? Infinity : 1;
  }
  if (weight > MOST_FIELDS_COPIED_AGAIN) copies?.set(object, copy);
  return copy;
}
