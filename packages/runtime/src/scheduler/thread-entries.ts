import { freezeJson, getOwn, isList, type Json, type JsonObject, setOwn } from "@graph/spec/json";
import type { FieldChange, ThreadEntry } from "../extensions/writes.ts";

/** The changes to each field, from its last whole value on. */
export function changesByField(entries: readonly ThreadEntry[]): Map<string, FieldChange[]> {
  const fields = new Map<string, FieldChange[]>();
  for (const entry of entries) {
    for (const name in entry) {
      const change = getOwn(entry, name) as FieldChange;
      if ("value" in change || !fields.get(name)?.push(change)) fields.set(name, [change]);
    }
  }
  return fields;
}

/** One change that does what all of these do, of which only the first can be a whole value. */
export function combined([first, ...later]: readonly FieldChange[], name: string): FieldChange {
  if (later.length === 0) return freezeJson(first, name) as FieldChange;
  const [[kind, start]] = Object.entries(freezeJson(first, name) as FieldChange) as [[string, Json]];
  let value = (isList(start) ? [...start] : { ...(start as JsonObject) }) as Json[] & Record<string, Json>;
  for (const change of freezeJson(later, name) as FieldChange[]) {
    if ("patch" in change) for (const [key, part] of Object.entries(change.patch)) setOwn(value, key, part);
    if (!("append" in change)) continue;
    if (!isList(value)) value = [] as unknown as typeof value;
    for (const item of change.append) value.push(item);
  }
  return Object.freeze({ [kind]: Object.freeze(value) }) as unknown as FieldChange;
}
