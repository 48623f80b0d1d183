import { getOwn, isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { quote } from "./text.ts";

/**
 * A value as Python holds it. It is plain JSON wherever that loses nothing. A whole float or a huge integer is
 * `{ $number: "2.0" }`, and a mapping whose keys JavaScript would reorder is `{ $entries: [[key, value]] }`.
 */
export type PythonValue = Json;
type Entries = readonly (readonly [string, PythonValue])[];

const NOT_FINITE: Record<string, string> = { inf: "Infinity", "-inf": "-Infinity", nan: "NaN" };

export function float(value: number): PythonValue {
  return Number.isFinite(value) && !Number.isInteger(value) ? value : { $number: floatText(value) };
}

export function integer(value: bigint): PythonValue {
  return Number.isSafeInteger(Number(value)) ? Number(value) : { $number: String(value) };
}

/** A repeated key keeps its first place and its last value. */
export function mapping(entries: Iterable<readonly [string, PythonValue]>): JsonObject {
  const unique = [...new Map(entries)];
  const isPlain = unique.every(([key]) => !/^(\d+|\$number|\$entries)$/.test(key));
  return isPlain ? Object.fromEntries(unique) : { $entries: unique };
}

function numberText(value: PythonValue | undefined): string | undefined {
  if (typeof value === "number") return Number.isSafeInteger(value) ? String(value) : floatText(value);
  return isObject(value) && typeof value.$number === "string" ? value.$number : undefined;
}

/** Undefined if the value is no mapping. */
export function entriesOf(value: PythonValue | undefined): Entries | undefined {
  if (!isObject(value) || numberText(value) !== undefined) return undefined;
  return isList(value.$entries) ? (value.$entries as unknown as Entries) : Object.entries(value);
}

export function member(value: PythonValue | undefined, key: string): PythonValue | undefined {
  if (isList(value)) return /^\d+$/.test(key) ? value[Number(key)] : undefined;
  if (!isObject(value) || numberText(value) !== undefined) return undefined;
  return isList(value.$entries) ? entriesOf(value)?.find(([name]) => name === key)?.[1] : getOwn(value, key);
}

export function numberOf(value: PythonValue | undefined): number | undefined {
  const text = numberText(value);
  return text === undefined ? undefined : Number(getOwn(NOT_FINITE, text) ?? text);
}

export function plain(value: PythonValue): Json {
  if (isList(value)) return value.map(plain);
  if (!isObject(value)) return value;
  const entries = entriesOf(value);
  if (entries) return Object.fromEntries(entries.map(([key, field]) => [key, plain(field)]));
  return Number.isFinite(numberOf(value)) ? (numberOf(value) as number) : null;
}

export function isTruthy(value: PythonValue | undefined): boolean {
  const parts = isList(value) ? value : entriesOf(value);
  return parts ? parts.length > 0 : Boolean(numberOf(value) ?? value);
}

/** Python's `json.dumps`, with non-ASCII kept. Without `margin` it is one line; with it, indented by two. */
export function dump(value: PythonValue, margin?: string): string {
  const number = numberText(value);
  if (number !== undefined) return getOwn(NOT_FINITE, number) ?? number;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = margin === undefined ? undefined : `${margin}  `;
  const parts = isList(value)
    ? value.map((item) => dump(item, inner))
    : (entriesOf(value) ?? []).map(([key, field]) => `${JSON.stringify(key)}: ${dump(field, inner)}`);
  const isFlat = inner === undefined || parts.length === 0;
  const body = isFlat ? parts.join(", ") : `\n${inner}${parts.join(`,\n${inner}`)}\n${margin}`;
  return isList(value) ? `[${body}]` : `{${body}}`;
}

/** Python's `str`. */
export function str(value: PythonValue): string {
  return typeof value === "string" ? value : repr(value);
}

function repr(value: PythonValue): string {
  if (typeof value === "string") return quote(value);
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (isList(value)) return `[${value.map(repr).join(", ")}]`;
  const pairs = entriesOf(value)?.map(([key, field]) => `${quote(key)}: ${repr(field)}`);
  return pairs ? `{${pairs.join(", ")}}` : (numberText(value) as string);
}

function floatText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  if (Object.is(value, -0)) return "-0.0";
  const size = Math.abs(value);
  if (size >= 1e16 || (size < 1e-4 && size > 0)) return value.toExponential().replace(/(?<=e[+-])\d$/, "0$&");
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|-?Infinity|NaN/g;

/** Python's `json.loads`. Undefined if the text is not JSON. */
export function parseJson(text: string): PythonValue | undefined {
  // A letter before each string and number keeps the order of keys, and the spelling of numbers.
  const marked = text.replace(TOKEN, (token) => (token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`));
  try {
    return unmarked(JSON.parse(marked));
  } catch {
    return undefined;
  }
}

function unmarked(value: Json): PythonValue {
  if (isList(value)) return value.map(unmarked);
  if (isObject(value)) {
    if (Object.keys(value).some((key) => key[0] !== "s")) throw new SyntaxError("A key must be text.");
    return mapping(Object.entries(value).map(([key, field]) => [key.slice(1), unmarked(field)]));
  }
  if (typeof value !== "string") return value;
  const written = value.slice(1);
  if (value[0] === "s") return written;
  return /^-?\d+$/.test(written) ? integer(BigInt(written)) : float(Number(written));
}
