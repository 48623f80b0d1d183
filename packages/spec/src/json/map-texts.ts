import { isList, type Json } from "./values.ts";

/** The large values that a change has left as they were. */
interface Unchanged {
  values?: WeakSet<object>;
}

/** `value` with `change` made to each text in it, keys included. What has no changed text is not copied. */
export function mapTexts<T>(value: T, change: (text: string) => string, unchanged?: Unchanged): T {
  return mapped(value as Json, change, unchanged) as T;
}

/** Smaller values are quicker to read again than to remember. */
const WORTH_REMEMBERING = 16;

function mapped(value: Json, change: (text: string) => string, unchanged: Unchanged | undefined): Json {
  if (typeof value === "string") return change(value);
  if (typeof value !== "object" || value === null || unchanged?.values?.has(value)) return value;
  // Nothing is allocated until a text changes, since every value that a run stores comes through here.
  let count = 0;
  if (isList(value)) {
    let items: Json[] | undefined;
    for (; count < value.length; count++) {
      const item = mapped(value[count] as Json, change, unchanged);
      if (!Object.is(item, value[count])) items ??= [...value];
      if (items) items[count] = item;
    }
    if (items) return Object.freeze(items);
  } else {
    let entries: [string, Json][] | undefined;
    for (const key in value) {
      const field = mapped(value[key] as Json, change, unchanged);
      const newKey = change(key);
      if (!Object.is(field, value[key]) || newKey !== key) entries ??= Object.entries(value);
      if (entries) entries[count] = [newKey, field];
      count++;
    }
    if (entries) return Object.freeze(Object.fromEntries(entries));
  }
  if (unchanged && count >= WORTH_REMEMBERING && Object.isFrozen(value)) {
    unchanged.values ??= new WeakSet();
    unchanged.values.add(value);
  }
  return value;
}
