import { GraphError } from "../errors/graph-error.ts";
import { ITEM_SIZE, MAX_SIZE, sizeOf, tooLarge } from "../json/size.ts";

// Counts the steps of the expression that is being evaluated, and stops it at a limit. It counts work and not time,
// since a replay must give the same result.

const MAX_STEPS = 5_000_000;
/** Reading or copying this much of a value takes about as long as one operation. */
const SIZE_PER_STEP = 32;
const SUBJECT = "A value in it";

let steps = 0;
/** CEL goes on past an error in `||`, `&&`, `all` and `exists`, so the error of a passed limit is kept here. */
let limitError: unknown;

/** Chunking a text slices the same one again and again. */
let sliced: { text: string; characters: string | string[] } | undefined;

export function startMeter(): void {
  steps = 0;
  limitError = undefined;
  sliced = undefined;
}

export const isOverLimit = (): boolean => limitError !== undefined;

export function assertWithinLimit(): void {
  if (limitError !== undefined) throw limitError;
}

export function charge(count: number): void {
  steps += count;
  if (steps > MAX_STEPS)
    limitError ??= new GraphError("too-large", "it takes more than 5 million steps. Do this in a code node");
  assertWithinLimit();
}

/** For a text or a list that is about to be made or read. */
export function chargeSize(size: number): void {
  if (size > MAX_SIZE) limitError ??= tooLarge(SUBJECT);
  charge(size / SIZE_PER_STEP);
}

/** Charges for a text or a list, without what its items hold. */
export function chargeShallow<T>(value: T): T {
  if (typeof value === "string" || value instanceof Uint8Array) chargeSize(value.length);
  else if (Array.isArray(value)) chargeSize(ITEM_SIZE * value.length);
  return value;
}

/** Charges for a value at every depth. `rate` is for work that is slower than reading it. */
export function chargeDeep<T>(value: T, rate = 1): T {
  assertWithinLimit();
  try {
    charge((rate * sizeOf(value, SUBJECT)) / SIZE_PER_STEP);
  } catch (error) {
    limitError ??= error;
  }
  assertWithinLimit();
  return value;
}

/** Charges for running `count` operations on each item or key. */
export function chargePerItem<T>(value: T, count: number): T {
  if (Array.isArray(value)) charge(count * value.length);
  else if (typeof value === "object" && value !== null)
    charge((count + 4) * (value instanceof Map ? value.size : Object.keys(value).length));
  return value;
}

/** Charges for looking through a list. Comparing texts or numbers mostly ends at once. */
export function chargeListSearch<T>(value: T): T {
  return Array.isArray(value) ? chargeDeep(value, typeof value[0] === "object" ? 1 : 1 / 8) : value;
}

/** Only a text with surrogate pairs has to be taken apart to count its characters. */
export function charactersOf(text: string): string | string[] {
  if (sliced?.text !== text) {
    const hasPairs = /[\ud800-\udbff]/.test(chargeShallow(text));
    if (hasPairs) charge(text.length / 2);
    sliced = { text, characters: hasPairs ? [...text] : text };
  }
  return sliced.characters;
}

/** A plain search is much quicker than a copy. */
export function chargeTextSearch<T>(value: T): T {
  if (typeof value === "string") chargeSize(value.length / 8);
  return value;
}

const END_LENGTH = 16;

/** JavaScript's search compares up to the whole substring wherever one of its ends is found. */
export function chargeSubstring<T>(text: unknown, part: T): T {
  if (typeof text !== "string" || typeof part !== "string" || part.length <= END_LENGTH) return part;
  for (const end of [part.slice(0, END_LENGTH), part.slice(-END_LENGTH)])
    for (let at = text.indexOf(end); at >= 0; at = text.indexOf(end, at + 1)) charge(1 + part.length / 256);
  return part;
}

/** cel-js reads a duration by backtracking. */
export function chargeDuration<T>(value: T): T {
  if (typeof value === "string") charge(value.length ** 3 / 100);
  return value;
}

/** Making an error takes this long. It is charged before a test whose error CEL would pass over, and taken off if the test does not fail. */
const ERROR_STEPS = 250;

export function reserveErrorSteps(): boolean {
  if (isOverLimit()) return false;
  charge(ERROR_STEPS);
  return true;
}

export function releaseErrorSteps<T>(value: T): T {
  steps -= ERROR_STEPS;
  return value;
}
