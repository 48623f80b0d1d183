import { isList, isObject, type Json, setOwn } from "./values.ts";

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
  if (!(isList(value) || isObject(value)) || unchanged?.values?.has(value)) return value;
  const keys = isList(value) ? undefined : Object.keys(value);
  const items = isList(value) ? value : (Object.values(value) as Json[]);
  let newKeys: string[] | undefined;
  let newItems: Json[] | undefined;
  for (let at = 0; at < items.length; at++) {
    const item = mapped(items[at] as Json, change, unchanged);
    const key = keys && change(keys[at] as string);
    if (Object.is(item, items[at]) && key === keys?.[at]) continue;
    newItems ??= [...items];
    newKeys ??= [...(keys ?? [])];
    newItems[at] = item;
    if (key !== undefined) newKeys[at] = key;
  }
  if (!newItems) {
    if (unchanged && items.length >= WORTH_REMEMBERING && Object.isFrozen(value)) {
      unchanged.values ??= new WeakSet();
      unchanged.values.add(value);
    }
    return value;
  }
  if (!keys) return Object.freeze(newItems);
  const copy: Record<string, Json> = {};
  for (const [at, key] of (newKeys ?? []).entries()) setOwn(copy, key, newItems[at] as Json);
  return Object.freeze(copy);
}
