import { GraphError } from "./errors.ts";

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };

/** The JSON Schema keywords that Graph reads itself. Others are passed on as they are. */
export interface JsonSchema {
  type?: string | string[];
  description?: string;
  default?: Json;
  enum?: Json[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: boolean | JsonSchema;
  items?: JsonSchema;
  [keyword: string]: unknown;
}

export const MAX_NESTING = 200;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

/** `object[key]`, without the members that every object inherits, such as `constructor`. */
export function own<T>(object: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return object !== undefined && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** `object[key] = value`, where `__proto__` is a key like any other. */
export function put<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function mapValues<A, B>(
  object: Readonly<Record<string, A>>,
  change: (value: A, key: string) => B,
): Record<string, B> {
  const changed: Record<string, B> = {};
  for (const key of Object.keys(object)) put(changed, key, change(object[key] as A, key));
  return changed;
}

/** A value as it appears in text: null is empty, and lists and objects are JSON. */
export function toText(value: Json | undefined): string {
  if (typeof value === "string") return value;
  return value === null || value === undefined ? "" : JSON.stringify(value);
}

/** "a list", "the number 3": for messages about a value of the wrong kind. */
export function describeValue(value: unknown): string {
  if (value === null || value === undefined) return "null";
  if (Array.isArray(value)) return "a list";
  if (typeof value === "string") {
    return `the text ${JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value)}`;
  }
  if (typeof value === "number") return `the number ${value}`;
  return typeof value === "object" ? "an object" : String(value);
}

/**
 * A frozen copy of a value from user code, as it would come back from a journal. What JSON would lose or
 * change without a word (NaN, a Map, a function) is refused, so a resumed run sees what a live one saw.
 */
export function toJson(value: unknown, subject: string): Json {
  if (typeof value === "string" || typeof value === "boolean") return value;
  try {
    return copy(value, 0);
  } catch (error) {
    if (!(error instanceof Unstorable)) throw error;
    const place = error.path.length > 0 ? ` at ${error.path.join(".")}` : "";
    throw new GraphError(
      "not-json",
      `${subject} has ${error.message}${place}, which JSON cannot hold. Use text, numbers, booleans, null, lists and plain objects.`,
    );
  }
}

class Unstorable extends Error {
  readonly path: (string | number)[] = [];
  locatable = true;
}

function copy(value: unknown, depth: number): Json {
  if (value === null || value === undefined) return null;
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw new Unstorable(String(value));
    return value === 0 ? 0 : value;
  }
  if (typeof value !== "object") throw new Unstorable(`a ${typeof value}`);
  if (depth > MAX_NESTING) {
    const problem = `a circular reference or more than ${MAX_NESTING} levels of nesting`;
    throw Object.assign(new Unstorable(problem), { locatable: false });
  }
  if (Array.isArray(value)) {
    const items: Json[] = [];
    for (let index = 0; index < value.length; index++) items.push(copyAt(value[index], index, depth));
    return Object.freeze(items);
  }
  const source = value as Record<string, unknown>;
  if (typeof source.toJSON === "function") return copy(source.toJSON(), depth + 1);
  const kind = Object.prototype.toString.call(value);
  if (kind !== "[object Object]") throw new Unstorable(`an object of class ${kind.slice(8, -1)}`);
  const fields: Record<string, Json> = {};
  for (const key of Object.keys(source)) {
    const field = source[key];
    if (field !== undefined) put(fields, key, copyAt(field, key, depth));
  }
  return Object.freeze(fields);
}

function copyAt(value: unknown, key: string | number, depth: number): Json {
  try {
    return copy(value, depth + 1);
  } catch (error) {
    if (error instanceof Unstorable && error.locatable) error.path.unshift(key);
    throw error;
  }
}

/** A copy that its receiver may change. Parts that the value holds twice are copied once. */
export function thaw<T extends Json>(value: T, copies?: Map<object, Json>): T {
  if (typeof value !== "object" || value === null) return value;
  const known = copies?.get(value);
  if (known !== undefined) return known as T;
  const thawed = isList(value)
    ? value.map((item) => thaw(item, copies))
    : mapValues(value, (field) => thaw(field, copies));
  copies?.set(value, thawed);
  return thawed as Json as T;
}
