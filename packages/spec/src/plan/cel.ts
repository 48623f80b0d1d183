import { Environment } from "@marcbachmann/cel-js";
import { canonicalJson } from "../json/canonical.ts";
import { losesDigits, parseExactJson } from "../json/long-numbers.ts";
import { getMember, type Json, toText } from "../json/values.ts";
import { compileLoadedPattern } from "../pattern/lazy.ts";
import { dayOfYear, inZone, withOffset } from "./cel-time.ts";
import { fromCelValue, objectOf } from "./cel-values.ts";
import {
  charactersOf,
  charge,
  chargeDeep,
  chargeDuration,
  chargeListSearch,
  chargePerItem,
  chargeShallow,
  chargeSize,
  chargeSubstring,
  chargeTextSearch,
  isOverLimit,
  releaseErrorSteps,
  reserveErrorSteps,
} from "./meter.ts";
import { checkRight, keepLeft } from "./whole-arithmetic.ts";

const MAX_RANGE = 1_000_000;

function range(from: number, to: number): number[] {
  if (to - from > MAX_RANGE) throw new Error(`range() gives at most ${MAX_RANGE} numbers`);
  const length = Math.max(0, Math.ceil(to - from)) || 0;
  charge(length);
  return Array.from({ length }, (_, offset) => from + offset);
}

function replace(text: string, old: string, fresh: string): string {
  let count = old === "" ? text.length + 1 : 0;
  if (old !== "") for (let at = text.indexOf(old); at >= 0; at = text.indexOf(old, at + old.length)) count++;
  charge(count);
  chargeSize(text.length + count * (fresh.length - old.length));
  return text.replaceAll(old, () => fresh);
}

function join(items: Json[], separator = ""): string {
  chargeSize(chargeDeep(items, 8).length * separator.length);
  return items.map(fromCelValue).map(toText).join(separator);
}

function slice(value: string | Json[], from: number, to?: number): string | Json[] {
  if (typeof value !== "string") return value.slice(from, to);
  const part = charactersOf(value).slice(from, to);
  if (typeof part === "string") return part;
  charge(part.length / 2);
  return part.join("");
}

function distinct(items: Json[]): Json[] {
  return [
    ...new Map(chargeDeep(items, 16).map((item) => [canonicalJson(fromCelValue(item)), item])).values(),
  ];
}

/** What `int`, `uint` or `json` is about to read. */
function exact(value: unknown, mayRound: boolean): unknown {
  if (mayRound) return value;
  if (value instanceof Uint8Array) parseExactJson(new TextDecoder().decode(value), "json()");
  if (typeof value === "string" && losesDigits(value))
    throw new Error(`${value.slice(0, 80)} has more digits than a number can hold. Keep it as text`);
  return value;
}

function createEnvironment(): Environment {
  let lastPattern: { source: string; test: (text: string) => boolean } | undefined;
  const matches = (text: string, source: string): boolean => {
    charge(text.length / 4 + source.length);
    if (lastPattern?.source !== source) lastPattern = { source, test: compileLoadedPattern(source) };
    return lastPattern.test(text);
  };
  const flatten = (items: unknown[], depth = 1): unknown[] => chargeDeep(items, 4).flat(depth);

  const environment = new Environment({ unlistedVariablesAreDyn: true, homogeneousAggregateLiterals: false })
    .registerOperator("double % double", (a: number, b: number) => a % b)
    .registerFunction(
      "timestamp(double): google.protobuf.Timestamp",
      (seconds: number) => new Date(seconds * 1000),
    )
    .registerFunction("range(double): list<double>", (to: number) => range(0, to))
    .registerFunction("range(double, double): list<double>", range)
    .registerFunction("string.replace(string, string): string", replace)
    // Built-in overloads cannot be replaced, so `translate` renames calls to these.
    .registerFunction("_member(dyn, dyn): dyn", (value: Json | Map<string, Json>, key: string | number) =>
      value instanceof Map ? (value.get(String(key)) ?? null) : getMember(value, key),
    )
    .registerFunction("_concat(list, list): list", (a: Json[], b: Json[]) => [...a, ...b])
    .registerFunction("_flag(dyn): dyn", (value: Json) => value ?? false)
    .registerFunction("_object(list): map", (pairs: [Json, Json][]) =>
      objectOf(pairs.map(([key, value]) => [toText(chargeDeep(key)), value])),
    )
    .registerFunction("_withOffset(A): A", withOffset)
    .registerFunction("_inZone(google.protobuf.Timestamp, string): google.protobuf.Timestamp", inZone)
    .registerFunction("google.protobuf.Timestamp._getDayOfYear(): int", dayOfYear)
    .registerFunction("_exact(A, dyn): A", exact)
    .registerFunction("_left(A, double): A", keepLeft)
    .registerFunction("_right(A, double, string, dyn): A", checkRight)
    .registerFunction("_shallow(A): A", chargeShallow)
    .registerFunction("_deep(A): A", chargeDeep)
    .registerFunction("_listSearch(A): A", chargeListSearch)
    .registerFunction("_keys(A): A", (value: unknown) =>
      Array.isArray(value) ? value : chargePerItem(value, 0),
    )
    .registerFunction("_text(A): A", (value: unknown) =>
      Array.isArray(value) ? value : chargeShallow(value),
    )
    .registerFunction("_textSearch(A): A", chargeTextSearch)
    .registerFunction("_substring(dyn, A): A", chargeSubstring)
    .registerFunction("_duration(A): A", chargeDuration)
    .registerFunction("_perItem(A, double): A", chargePerItem)
    .registerFunction("_reserve(): bool", reserveErrorSteps)
    .registerFunction("_release(A): A", releaseErrorSteps)
    .registerFunction("_overLimit(): bool", isOverLimit)
    .registerFunction("string._matches(string): bool", matches)
    .registerFunction("_matches(string, string): bool", matches)
    .registerFunction("list._join(): string", join)
    .registerFunction("list._join(string): string", join);

  // Each works as a method and as a function.
  const helpers = [
    ["slice", "list", ["double"], "dyn", slice],
    ["slice", "list", ["double", "double"], "dyn", slice],
    ["slice", "string", ["double"], "dyn", slice],
    ["slice", "string", ["double", "double"], "dyn", slice],
    ["flatten", "list", [], "list", flatten],
    ["flatten", "list", ["double"], "list", flatten],
    ["distinct", "list", [], "list", distinct],
  ] as const;
  for (const [name, receiver, rest, returns, handler] of helpers) {
    environment.registerFunction(`${receiver}.${name}(${rest.join(", ")}): ${returns}`, handler);
    environment.registerFunction(`${name}(${[receiver, ...rest].join(", ")}): ${returns}`, handler);
  }
  return environment;
}

let shared: Environment | undefined;

/** Built on first use: a graph whose templates are all plain paths never pays for it. */
export function cel(): Environment {
  shared ??= createEnvironment();
  return shared;
}

let metered: Environment | undefined;

/** What is added to count an expression's cost must not take it past the limits that it was checked against. */
export function meteredCel(): Environment {
  metered ??= cel().clone({ limits: { maxDepth: 1000, maxAstNodes: 1_000_000 } });
  return metered;
}
