import { compilePattern } from "@graph/spec/internal";
import { getOwn, isList, isObject, type Json, type JsonObject, toText } from "@graph/spec/json";

export const MATCHERS = ["$contains", "$not_contains", "$matches", "$min", "$max", "$not", "$equals"];

export function hasDirectives(value: Json | undefined): value is JsonObject & { readonly $?: Json } {
  return isObject(value) && Object.keys(value).some((key) => key.startsWith("$"));
}

/** The matchers that `expected` is made of, if it is. They need no `$` unless `actual` has a field of their name. */
export function matchersIn(expected: Json | undefined, actual?: Json): JsonObject | undefined {
  if (!isObject(expected)) return undefined;
  const keys = Object.keys(expected);
  if (keys.some((key) => key.startsWith("$"))) return expected;
  const isMatcher = (key: string): boolean =>
    MATCHERS.includes(`$${key}`) && !(isObject(actual) && Object.hasOwn(actual, key));
  if (keys.length === 0 || !keys.every(isMatcher)) return undefined;
  return Object.fromEntries(Object.entries(expected).map(([key, operand]) => [`$${key}`, operand]));
}

/** `partial` lets objects have more fields, and `literal` reads no matchers. */
type Mode = "whole" | "partial" | "literal";

export function matches(expected: Json, actual: Json | undefined, mode: Mode = "whole"): boolean {
  const matchers = mode !== "literal" && matchersIn(expected, actual);
  if (matchers)
    return Object.entries(matchers).every(([matcher, operand]) => holds(matcher, operand, actual));
  if (isList(expected)) {
    if (!isList(actual) || actual.length !== expected.length) return false;
    return expected.every((item, at) => matches(item, actual[at], mode));
  }
  if (!isObject(expected) || !isObject(actual)) return expected === actual;
  if (mode !== "partial" && Object.keys(actual).some((key) => !Object.hasOwn(expected, key))) return false;
  return Object.entries(expected).every(([key, field]) => matches(field, getOwn(actual, key), mode));
}

function holds(matcher: string, operand: Json, actual: Json | undefined): boolean {
  if (matcher === "$not") return !matches(operand, actual);
  if (matcher === "$equals") return matches(operand, actual, "literal");
  if (matcher === "$matches")
    return typeof actual === "string" && typeof operand === "string" && compilePattern(operand)(actual);
  if (matcher === "$min" || matcher === "$max") {
    if (typeof actual !== "number" || typeof operand !== "number") return false;
    return matcher === "$min" ? actual >= operand : actual <= operand;
  }
  const parts = isList(operand) ? operand : [operand];
  if (matcher === "$not_contains") return !parts.some((part) => holds("$contains", [part], actual));
  if (typeof actual === "string") return parts.every((part) => actual.includes(toText(part)));
  // In an object, a text is looked for as a prompt would show the object.
  if (isObject(actual))
    return parts.every((part) =>
      isObject(part) ? matches(part, actual, "partial") : toText(actual).includes(toText(part)),
    );
  if (!isList(actual)) return false;
  let found = 0;
  for (const item of actual)
    if (found < parts.length && matches(parts[found] as Json, item, "partial")) found++;
  return found === parts.length;
}

/** `expected`, with the actual value wherever that fits it, so that a diff of the two shows only what is wrong. */
export function withMatchesFilledIn(
  expected: Json,
  actual: Json | undefined,
  mode: Mode = "whole",
): Json | undefined {
  if (matches(expected, actual, mode)) return actual;
  const matchers = mode !== "literal" && matchersIn(expected, actual);
  if (matchers) {
    const unmet = Object.entries(matchers).filter(([matcher, operand]) => !holds(matcher, operand, actual));
    const [matcher, operand = null] = unmet[0] ?? [];
    if (matcher === "$equals") return withMatchesFilledIn(operand, actual, "literal");
    if (matcher === "$contains" && isObject(operand) && isObject(actual))
      return withMatchesFilledIn(operand, actual, "partial");
    if (matcher === "$contains" && isList(operand) && typeof actual === "string")
      return { $contains: operand.filter((part) => !actual.includes(toText(part))) };
    return Object.fromEntries(unmet);
  }
  if (isList(expected) && isList(actual))
    return expected.map((item, at) => withMatchesFilledIn(item, actual[at], mode) ?? item);
  if (!isObject(expected) || !isObject(actual)) return expected;
  const fields = [...new Set([...Object.keys(actual), ...Object.keys(expected)])].map((key) => {
    const field = getOwn(expected, key);
    const unnamed = mode === "partial" ? getOwn(actual, key) : undefined;
    return [key, field === undefined ? unnamed : withMatchesFilledIn(field, getOwn(actual, key), mode)];
  });
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
}

/** An expectation that only this value meets. */
export function exactly(value: Json): Json {
  const isPlain = (part: Json): boolean =>
    typeof part !== "object" || part === null || (!matchersIn(part) && Object.values(part).every(isPlain));
  return isPlain(value) ? value : { $equals: value };
}
