import { GraphError } from "../errors/graph-error.ts";
import { isList, isObject, type Json, mapValues } from "./values.ts";

// A number has about 16 digits, and ids often have more. `JSON.parse` rounds them without a word, and
// Node 20 does not show it the source, so such a number is swapped for a mark before the text is parsed.

type Path = readonly (string | number)[];

const MANY_DIGITS = /\d{16}/;
const WHOLE = /^[-+]?(\d+)(?:\.0*)?$/;
/** With the colon, since a mark would make a key of a number that is none. */
const TOKEN = /\\.|["\n]|-?\d[\d.eE+-]*(?: *:)?/g;
/** Models see it in their own earlier calls, so it says what it is. */
const MARK = /^<long number(?: (-?\d+))?>$/;
const BOUND = /^(m(in|ax)imum|exclusiveM(in|ax)imum|max(Length|Items|Properties))$/;
/** Below this, ids are common, and 1000000000000000001 arrives as a round number. */
const LEAST_AMOUNT = 1e21;
/** Measured amounts have fewer, and a rounded id all but never does. */
const MOST_DIGITS_OF_AN_AMOUNT = 10;

const significant = (digits: string): string => digits.replace(/^0+|(?<!0)0+$/g, "");
const digitsOf = (value: number): string => value.toExponential().replace(/e.*|\D/g, "");

/** Whether this is a whole number that would come back with other digits. One with a fraction or an exponent is an amount. */
export function losesDigits(written: string): boolean {
  const digits = WHOLE.exec(written)?.[1] ?? "";
  return MANY_DIGITS.test(digits) && significant(digits) !== digitsOf(Number(digits)) && !/^0+$/.test(digits);
}

/** Under this key of a schema, a long number is a limit such as 2^63 - 1, which may be rounded. */
export const isBound = (key: unknown): boolean => typeof key === "string" && BOUND.test(key);

/** JSON, or lines of it, with a mark in place of each number that would lose digits. */
export function markLongNumbers(text: string): string {
  if (!MANY_DIGITS.test(text)) return text;
  let isInText = false;
  return text.replace(TOKEN, (token) => {
    if (token === '"' || token === "\n") isInText = token === '"' && !isInText;
    return !isInText && losesDigits(token) ? `"<long number ${token.split(".")[0]}>"` : token;
  });
}

/** Keeps the parts that `change` leaves alone. `path` holds only during its call. */
function mapLeaves(value: Json, change: (leaf: Json, path: Path) => Json, path: Path[number][] = []): Json {
  if (!isList(value) && !isObject(value)) return change(value, path);
  let isChanged = false;
  const visit = (part: Json, key: string | number): Json => {
    path.push(key);
    const changed = mapLeaves(part, change, path);
    path.pop();
    isChanged ||= changed !== part;
    return changed;
  };
  const copy = isList(value) ? value.map(visit) : mapValues(value, visit);
  return isChanged ? copy : value;
}

function mayBeRounded(value: Json): boolean {
  if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false;
  return Math.abs(value) < LEAST_AMOUNT || digitsOf(value).length > MOST_DIGITS_OF_AN_AMOUNT;
}

/** For a value that someone else has parsed: marks each number that may have lost digits. Without one, it gives `value` itself. */
export function markRoundedNumbers(value: Json): Json {
  return mapLeaves(value, (leaf) => (mayBeRounded(leaf) ? "<long number>" : leaf));
}

/** Puts something in the place of each mark. `digits` is empty if they were lost. */
export function replaceMarks(value: Json, replace: (digits: string, path: Path) => Json): Json {
  return mapLeaves(value, (leaf, path) => {
    const mark = typeof leaf === "string" && MARK.exec(leaf);
    return mark ? replace(mark[1] ?? "", path) : leaf;
  });
}

/** A marked schema, whose limits are numbers again. Its other long numbers, such as a default, are text. */
export function unmarkSchema(schema: Json): Json {
  return replaceMarks(schema, (digits, path) => (isBound(path.at(-1)) ? Number(digits) : digits));
}

const shown = (digits: string): string => (digits.length > 80 ? `${digits.slice(0, 80)}…` : digits);

/** What is wrong with such a number, and what to write. */
export function explainLongNumber(digits: string, place = ""): string {
  const problem = "more digits than a number can hold. Write it as text, in quotes";
  return digits === ""
    ? `The number${place} may have ${problem}.`
    : `${shown(digits)}${place} has ${problem}: "${shown(digits)}".`;
}

/** Throws `inexact-number` at the first mark. */
export function refuseMarks(value: Json, subject: string): void {
  replaceMarks(value, (digits, path) => {
    const place = path.length > 0 ? ` at "${path.join(".")}"` : "";
    throw new GraphError("inexact-number", `${subject}: ${explainLongNumber(digits, place)}`);
  });
}

/** `JSON.parse`, which throws `inexact-number` where it would round a whole number. */
export function parseExactJson(text: string, subject: string): Json {
  const value: Json = JSON.parse(text);
  const marked = markLongNumbers(text);
  if (marked !== text) refuseMarks(JSON.parse(marked), subject);
  return value;
}
