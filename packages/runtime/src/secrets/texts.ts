import { isList, isObject, type Json, put } from "@graph/spec/plan";

/** `value` with `change` made to each text in it, keys included. What has no changed text is not copied. */
export function mapTexts<T>(value: T, change: (text: string) => string, unchanged?: WeakSet<object>): T {
  return mapped(value as Json, change, unchanged) as T;
}

/** Smaller values are quicker to read again than to remember. */
const WORTH_REMEMBERING = 16;

function mapped(value: Json, change: (text: string) => string, unchanged: WeakSet<object> | undefined): Json {
  if (typeof value === "string") return change(value);
  if (!(isList(value) || isObject(value)) || unchanged?.has(value)) return value;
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
    if (items.length >= WORTH_REMEMBERING && Object.isFrozen(value)) unchanged?.add(value);
    return value;
  }
  if (!keys) return Object.freeze(newItems);
  const copy: Record<string, Json> = {};
  for (const [at, key] of (newKeys ?? []).entries()) put(copy, key, newItems[at] as Json);
  return Object.freeze(copy);
}
