import { GraphError } from "../errors/graph-error.ts";

export const MAX_NESTING = 200;
/** The size of a value is the length of its texts and keys, plus `ITEM_SIZE` for each item or field. */
export const MAX_SIZE = 32_000_000;
export const ITEM_SIZE = 8;

export function tooLarge(subject: string): GraphError {
  return new GraphError(
    "too-large",
    `${subject} is larger than 32 million characters. Keep it in a file, and pass the file's path.`,
  );
}

/** Up to here, measuring again costs less than remembering. */
const MOST_PARTS_MEASURED_AGAIN = 64;
// Frozen parts are shared, so a value can double at each visit of a loop and take no memory until it is stored.
const measured = new WeakMap<object, readonly [size: number, height: number]>();
let parts = 0;
let deepest = 0;

function measure(value: unknown, depth: number): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  const known = measured.get(value);
  const above = Math.max(deepest, depth + (known?.[1] ?? 0));
  deepest = above;
  if (known || depth > MAX_NESTING) return known?.[0] ?? MAX_SIZE + 1;

  deepest = depth;
  const partsBefore = parts;
  const size = measureParts(value, depth + 1);
  if (parts - partsBefore > MOST_PARTS_MEASURED_AGAIN && size <= MAX_SIZE && Object.isFrozen(value))
    measured.set(value, [size, deepest - depth]);
  deepest = Math.max(deepest, above);
  return size;
}

function measureParts(value: object, depth: number): number {
  if (value instanceof Uint8Array) return value.length;
  if (value instanceof Map) return measureParts([...value].flat(), depth);
  let size = 0;
  if (Array.isArray(value)) {
    parts += value.length;
    size = ITEM_SIZE * value.length;
    for (let at = 0; at < value.length && size <= MAX_SIZE; at++) size += measure(value[at], depth);
    return size;
  }
  for (const key in value) {
    parts++;
    size += ITEM_SIZE + key.length + measure((value as Record<string, unknown>)[key], depth);
    if (size > MAX_SIZE) break;
  }
  return size;
}

/** Throws `too-large` as soon as it is past a limit, so its time is bounded whatever the value. */
export function sizeOf(value: unknown, subject: string): number {
  parts = 0;
  deepest = 0;
  const size = measure(value, 0);
  if (deepest > MAX_NESTING)
    throw new GraphError("too-large", `${subject} is nested more than ${MAX_NESTING} deep. Flatten it.`);
  if (size > MAX_SIZE) throw tooLarge(subject);
  return size;
}

/** A value's size, with no limit to throw at. It stops counting soon after `most`. */
export function weightOf(value: unknown, most: number = Infinity): number {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value.length : 0;
  let weight = 0;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && weight < most; at++)
      weight += ITEM_SIZE + weightOf(value[at], most);
  } else {
    for (const key in value) {
      weight += ITEM_SIZE + key.length + weightOf((value as Record<string, unknown>)[key], most);
      if (weight >= most) break;
    }
  }
  return weight;
}
