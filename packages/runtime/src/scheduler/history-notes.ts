import { getOwn, isObject, type Json, setOwn } from "@graph/spec/json";
import type { Field } from "@graph/spec/plan";

// Each `messages` field has a second, hidden one, for its summary, its media and what vendors attached to its replies.
// It has the same scope and is shared with the same children, so it goes wherever the conversation does.

const SUFFIX = "/notes";

export const notesField = (history: string): string => history + SUFFIX;

/** Begins the keys of a notes field whose values are merged in turn, so that a write copies one page and not all notes. */
export const PAGE = "page ";

/** Sets one key of the object that the field `name` holds. */
export function mergeKey(name: string, object: Record<string, Json>, key: string, value: Json): void {
  const page = key.startsWith(PAGE) && name.endsWith(SUFFIX) ? getOwn(object, key) : undefined;
  setOwn(object, key, isObject(page) && isObject(value) ? Object.freeze({ ...page, ...value }) : value);
}

type Fields = ReadonlyMap<string, Field>;

const hidden = new WeakSet<Field>();
const extended = new WeakMap<Fields, Fields>();

export const isNotes = (field: Field): boolean => hidden.has(field);

export function withNotes(fields: Fields): Fields {
  const known = extended.get(fields);
  if (known) return known;
  const all = new Map(fields);
  for (const { name: history, reduce, scope } of fields.values()) {
    if (reduce !== "messages") continue;
    const [name, initial] = [notesField(history), Object.freeze({})];
    const notes: Field = {
      name,
      reduce: "merge",
      scope,
      initial,
      isCount: false,
      signature: SUFFIX,
      check: (value) => value,
    };
    hidden.add(notes);
    all.set(name, notes);
  }
  extended.set(fields, all).set(all, all);
  return all;
}
