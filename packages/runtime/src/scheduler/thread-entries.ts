import {
  freezeJson,
  getOwn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  weightOf,
} from "@graph/spec/json";
import type { Field } from "@graph/spec/plan";
import type { FieldChange, ThreadEntry } from "../extensions/writes.ts";
import { isUnfinished, removeUnfinished } from "../turns/unfinished.ts";
import { mergeKey } from "./history-notes.ts";

/** What is known of a list or an object, so that the next turn looks only at what has been added to it. */
interface Checked {
  signature: string;
  size: number;
  unchecked: Json[];
}

/** Stands for each turn but the last of a thread that has been read. */
export const NO_CHANGE: ThreadEntry = Object.freeze({});

const checked = new WeakMap<object, Checked>();

/** Of a history: the system messages among its first `read`. */
const instructions = new WeakMap<object, { read: number; found: readonly JsonObject[] }>();

/** The system messages that a thread has for a history. Each turn looks only at what has been added. */
export function systemMessagesIn(change: FieldChange): readonly JsonObject[] {
  const list = contentOf(change);
  if (!isList(list)) return [];
  const { read = 0, found: before = [] } = instructions.get(list) ?? {};
  const found = [...before];
  for (let at = read; at < list.length; at++)
    if ((list[at] as JsonObject | null)?.role === "system") found.push(list[at] as JsonObject);
  instructions.set(list, { read: list.length, found });
  return found;
}

const contentOf = (change: FieldChange): Json =>
  "value" in change ? change.value : "append" in change ? change.append : change.patch;

/** The runtime wrote those, and a graph's own schema for messages must not end the thread over them. */
const withoutUnfinished = (messages: readonly Json[]): Json =>
  messages.filter((message, at) => !isUnfinished(message) && !isUnfinished(messages[at + 1]));

/** The changes to each field, from its last whole value on. */
export function changesByField(entries: readonly ThreadEntry[]): Map<string, FieldChange[]> {
  const fields = new Map<string, FieldChange[]>();
  for (const entry of entries) {
    if (entry === NO_CHANGE) continue;
    for (const name in entry) {
      const change = getOwn(entry, name) as FieldChange;
      if ("value" in change || !fields.get(name)?.push(change)) fields.set(name, [change]);
    }
  }
  return fields;
}

/** One change that does what all of these do, of which only the first can be a whole value. */
export function combined(changes: readonly FieldChange[], name: string): FieldChange {
  const [first, ...later] = freezeJson(changes, name) as [FieldChange, ...FieldChange[]];
  if (later.length === 0) return first;
  const start = contentOf(first);
  const [only] = later;
  if (
    "value" in first &&
    isList(start) &&
    start.length === 0 &&
    later.length === 1 &&
    only &&
    "append" in only
  )
    return Object.freeze({ value: only.append });
  // Spreading a large object takes twice as long.
  let value: Record<string, Json> | Json[] = isList(start)
    ? [...start]
    : mapValues(start as JsonObject, (part) => part);
  for (const change of later) {
    if ("replaces" in change && change.replaces && isList(value))
      removeUnfinished(value as Json[], change.replaces, (message) => message);
    if ("patch" in change)
      for (const [key, part] of Object.entries(change.patch))
        mergeKey(name, value as Record<string, Json>, key, part);
    // A long list is spread far faster than it is pushed.
    else if (isList(value) && value.length >= (contentOf(change) as Json[]).length)
      for (const item of contentOf(change) as Json[]) (value as Json[]).push(item);
    else if (isList(value)) value = value.concat([...(contentOf(change) as Json[])]) as Json[];
    else value = [...(contentOf(change) as Json[])];
  }
  const known = checked.get(start as object);
  if (known && isList(start) === isList(value)) {
    const added = later.map(contentOf).map((part) => (isList(value) ? Object.values(part as object) : part));
    checked.set(value, { ...known, unchecked: [...known.unchecked, ...added] });
  }
  const scanned = instructions.get(start as object);
  if (scanned && later.every((change) => "append" in change && !change.replaces))
    instructions.set(value, scanned);
  Object.freeze(value);
  return Object.freeze("value" in first ? { value } : { append: value as Json[] });
}

/**
 * Throws unless a field can take what a thread has for it, since its graph may have been edited. Gives no less than the
 * size of that, if the field grows.
 */
export function checkCarried(field: Field, change: FieldChange): number | undefined {
  const value = contentOf(change);
  const grows = field.reduce === "merge" ? isObject(value) : field.reduce !== "replace" && isList(value);
  const known = grows ? checked.get(value as object) : undefined;
  const { size, unchecked } = known?.signature === field.signature ? known : { size: 0, unchecked: [value] };
  for (const part of unchecked)
    field.check(field.reduce === "messages" && isList(part) ? withoutUnfinished(part) : part);
  if (!grows) return undefined;
  const total = size + weightOf(unchecked);
  checked.set(value as object, { signature: field.signature, size: total, unchecked: [] });
  return total;
}
