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

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

/** `object[key]`, without the members that every object inherits, such as `constructor`. */
export function getOwn<T>(object: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return object !== undefined && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** `object[key] = value`, where `__proto__` is a key like any other. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A field of an object or an item of a list, as expressions read it: null where there is none. */
export function getMember(value: Json, key: string | number): Json {
  if (isObject(value)) return getOwn(value, String(key)) ?? null;
  return isList(value) && typeof key === "number" ? (value[key] ?? null) : null;
}

export function mapValues<A, B>(
  object: Readonly<Record<string, A>>,
  change: (value: A, key: string) => B,
): Record<string, B> {
  const changed: Record<string, B> = {};
  for (const key of Object.keys(object)) setOwn(changed, key, change(object[key] as A, key));
  return changed;
}

/** A value as it appears in text: null is empty, and lists and objects are JSON. */
export function toText(value: Json | undefined): string {
  if (typeof value === "string") return value;
  return value === null || value === undefined ? "" : JSON.stringify(value);
}
