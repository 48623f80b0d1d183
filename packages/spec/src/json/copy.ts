import { GraphError } from "../errors/graph-error.ts";
import { ITEM_SIZE, MAX_NESTING, MAX_SIZE, tooLarge } from "./size.ts";
import { type Json, setOwn } from "./values.ts";

/**
 * A frozen copy of a value from user code, as it would come back from a journal. What JSON would lose or
 * change without a word (NaN, a Map, a function) is refused, so a resumed run sees what a live one saw.
 */
export function toJson(value: unknown, subject: string): Json {
  return convert(value, subject, false);
}

/** As `toJson`, for a value that Graph built itself: there, a frozen part is known to be JSON and is shared. */
export function freezeJson(value: unknown, subject: string): Json {
  return convert(value, subject, true);
}

function convert(value: unknown, subject: string, shareFrozen: boolean): Json {
  const room = shareFrozen ? Infinity : MAX_SIZE;
  if (typeof value === "boolean" || (typeof value === "string" && value.length <= room)) return value;
  try {
    return copy(value, 0, { subject, shareFrozen, room });
  } catch (error) {
    if (!(error instanceof Unstorable)) throw error;
    const place = error.path.length > 0 ? ` at ${error.path.join(".")}` : "";
    const advice = /class (Blob|File)$/.test(error.message)
      ? 'Give it in a field of the type "media", or store it with media.put() and use what that gives.'
      : "Use text, numbers, booleans, null, lists and plain objects.";
    throw new GraphError(
      "not-json",
      `${subject} has ${error.message}${place}, which JSON cannot hold. ${advice}`,
    );
  }
}

interface Copying {
  subject: string;
  shareFrozen: boolean;
  /** What is left of the largest size. */
  room: number;
}

function take(copying: Copying, size: number): void {
  copying.room -= size;
  if (copying.room < 0) throw tooLarge(copying.subject);
}

class Unstorable extends Error {
  readonly path: (string | number)[] = [];
  locatable = true;
}

function copy(value: unknown, depth: number, copying: Copying): Json {
  if (value === null || value === undefined) return null;
  if (typeof value === "string") take(copying, value.length);
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw new Unstorable(String(value));
    return value === 0 ? 0 : value;
  }
  if (typeof value !== "object") throw new Unstorable(`a ${typeof value}`);
  if (copying.shareFrozen && Object.isFrozen(value)) return value as Json;
  if (depth > MAX_NESTING) {
    const problem = `a circular reference or more than ${MAX_NESTING} levels of nesting`;
    throw Object.assign(new Unstorable(problem), { locatable: false });
  }
  if (Array.isArray(value)) {
    const items: Json[] = [];
    for (let index = 0; index < value.length; index++)
      items.push(copyAt(value[index], index, depth, copying));
    return Object.freeze(items);
  }
  const source = value as Record<string, unknown>;
  if (typeof source.toJSON === "function") return copy(source.toJSON(), depth + 1, copying);
  const kind = Object.prototype.toString.call(value);
  if (kind !== "[object Object]") throw new Unstorable(`an object of class ${kind.slice(8, -1)}`);
  const fields: Record<string, Json> = {};
  for (const key of Object.keys(source)) {
    const field = source[key];
    if (field !== undefined) setOwn(fields, key, copyAt(field, key, depth, copying));
  }
  return Object.freeze(fields);
}

function copyAt(value: unknown, key: string | number, depth: number, copying: Copying): Json {
  take(copying, typeof key === "string" ? ITEM_SIZE + key.length : ITEM_SIZE);
  try {
    return copy(value, depth + 1, copying);
  } catch (error) {
    if (error instanceof Unstorable && error.locatable) error.path.unshift(key);
    throw error;
  }
}
