import { isList, isObject, type Json } from "./values.ts";

/** The same text for equal values, whatever the order of their keys. */
export function canonicalJson(value: Json): string {
  if (isList(value)) return `[${value.map(canonicalJson).join()}]`;
  if (!isObject(value) || typeof value.toJSON === "function") return JSON.stringify(value);
  const field = (key: string): string => JSON.stringify(key) + canonicalJson(value[key] as Json);
  return `{${Object.keys(value).sort().map(field).join()}}`;
}
