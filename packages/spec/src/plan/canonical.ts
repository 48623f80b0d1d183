import { isList, isObject, type Json } from "./json.ts";

/** The same text for equal values, whatever the order of their keys. */
export function canonical(value: Json): string {
  if (isList(value)) return `[${value.map(canonical).join()}]`;
  if (!isObject(value) || typeof value.toJSON === "function") return JSON.stringify(value);
  const field = (key: string): string => JSON.stringify(key) + canonical(value[key] as Json);
  return `{${Object.keys(value).sort().map(field).join()}}`;
}
