import { GraphError } from "../errors/graph-error.ts";
import { ITEM_SIZE, MAX_SIZE, sizeOf, tooLarge } from "../json/size.ts";

// What the expression that is being evaluated has spent. It counts work and not time, since a replay must agree.

const MAX_STEPS = 5_000_000;
/** Reading or copying this much of a value takes about as long as one operation. */
const SIZE_PER_STEP = 32;
const SUBJECT = "A value in it";

let steps = 0;
/** CEL goes on past an error in `||`, `&&`, `all` and `exists`, so the refusal is kept here. */
let refusal: unknown;

/** Chunking a text slices the same one again and again. */
let sliced: { text: string; characters: string | string[] } | undefined;

export function startMeter(): void {
  steps = 0;
  refusal = undefined;
  sliced = undefined;
}

export const isRefused = (): boolean => refusal !== undefined;

export function assertNotRefused(): void {
  if (refusal !== undefined) throw refusal;
}

export function spend(count: number): void {
  steps += count;
  if (steps > MAX_STEPS)
    refusal ??= new GraphError("too-large", "it takes more than 5 million steps. Do this in a code node");
  assertNotRefused();
}

/** For a text or a list that is about to be made or read. */
export function spendSize(size: number): void {
  if (size > MAX_SIZE) refusal ??= tooLarge(SUBJECT);
  spend(size / SIZE_PER_STEP);
}

/** Pays for a text or a list, without what its items hold. */
export function payTop<T>(value: T): T {
  if (typeof value === "string" || value instanceof Uint8Array) spendSize(value.length);
  else if (Array.isArray(value)) spendSize(ITEM_SIZE * value.length);
  return value;
}

/** Pays for a value at every depth. `rate` is for work that is slower than reading it. */
export function payAll<T>(value: T, rate = 1): T {
  assertNotRefused();
  try {
    spend((rate * sizeOf(value, SUBJECT)) / SIZE_PER_STEP);
  } catch (error) {
    refusal ??= error;
  }
  assertNotRefused();
  return value;
}

/** Pays for running `count` operations on each item or key. */
export function payEach<T>(value: T, count: number): T {
  if (Array.isArray(value)) spend(count * value.length);
  else if (typeof value === "object" && value !== null)
    spend((count + 4) * (value instanceof Map ? value.size : Object.keys(value).length));
  return value;
}

/** Pays for looking through a list. Comparing texts or numbers mostly ends at once. */
export function payItems<T>(value: T): T {
  return Array.isArray(value) ? payAll(value, typeof value[0] === "object" ? 1 : 1 / 8) : value;
}

/** Only a text with surrogate pairs has to be taken apart to count its characters. */
export function charactersOf(text: string): string | string[] {
  if (sliced?.text !== text) {
    const hasPairs = /[\ud800-\udbff]/.test(payTop(text));
    if (hasPairs) spend(text.length / 2);
    sliced = { text, characters: hasPairs ? [...text] : text };
  }
  return sliced.characters;
}

/** A plain search is much quicker than a copy. */
export function paySearch<T>(value: T): T {
  if (typeof value === "string") spendSize(value.length / 8);
  return value;
}

const END_LENGTH = 16;

/** JavaScript's search compares up to a whole piece wherever one of its ends is found. */
export function payPiece<T>(text: unknown, piece: T): T {
  if (typeof text !== "string" || typeof piece !== "string" || piece.length <= END_LENGTH) return piece;
  for (const end of [piece.slice(0, END_LENGTH), piece.slice(-END_LENGTH)])
    for (let at = text.indexOf(end); at >= 0; at = text.indexOf(end, at + 1)) spend(1 + piece.length / 256);
  return piece;
}

/** cel-js reads a duration by backtracking. */
export function payDuration<T>(value: T): T {
  if (typeof value === "string") spend(value.length ** 3 / 100);
  return value;
}

/** Making an error takes this long. It is paid before a test whose error CEL would pass over, and given back after. */
const ERROR_STEPS = 250;

export function payDeposit(): boolean {
  if (isRefused()) return false;
  spend(ERROR_STEPS);
  return true;
}

export function refundDeposit<T>(value: T): T {
  steps -= ERROR_STEPS;
  return value;
}
