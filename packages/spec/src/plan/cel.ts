import { Environment } from "@marcbachmann/cel-js";
import { objectOf, reveal } from "./any-keys.ts";
import { isObject, type Json, step, toText } from "./json.ts";
import { compileLoadedPattern } from "./lazy-pattern.ts";

const MAX_RANGE = 1_000_000;

function range(from: number, to: number): number[] {
  if (to - from > MAX_RANGE) throw new Error(`range() gives at most ${MAX_RANGE} numbers`);
  return Array.from({ length: Math.max(0, Math.ceil(to - from)) }, (_, offset) => from + offset);
}

function distinct(items: Json[]): Json[] {
  const sortKeys = (_key: string, value: Json): Json =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return [...new Map(items.map((item) => [JSON.stringify(reveal(item), sortKeys), item])).values()];
}

function createEnvironment(): Environment {
  let lastPattern: { source: string; test: (text: string) => boolean } | undefined;
  const matches = (text: string, source: string): boolean => {
    if (lastPattern?.source !== source) lastPattern = { source, test: compileLoadedPattern(source) };
    return lastPattern.test(text);
  };
  const slice = (value: string | Json[], from: number, to?: number): string | Json[] =>
    typeof value === "string" ? [...value].slice(from, to).join("") : value.slice(from, to);
  const flatten = (items: unknown[], depth = 1): unknown[] => items.flat(depth);
  const join = (items: Json[], separator = ""): string => items.map(reveal).map(toText).join(separator);

  const environment = new Environment({ unlistedVariablesAreDyn: true, homogeneousAggregateLiterals: false })
    .registerOperator("double % double", (a: number, b: number) => a % b)
    .registerFunction(
      "timestamp(double): google.protobuf.Timestamp",
      (seconds: number) => new Date(seconds * 1000),
    )
    .registerFunction("range(double): list<double>", (to: number) => range(0, to))
    .registerFunction("range(double, double): list<double>", range)
    .registerFunction("string.replace(string, string): string", (text: string, old: string, fresh: string) =>
      text.replaceAll(old, () => fresh),
    )
    // Built-in overloads cannot be replaced, so `translate` renames calls to these.
    .registerFunction("_step(dyn, dyn): dyn", (value: Json | Map<string, Json>, key: string | number) =>
      value instanceof Map ? (value.get(String(key)) ?? null) : step(value, key),
    )
    .registerFunction("_concat(list, list): list", (a: Json[], b: Json[]) => [...a, ...b])
    .registerFunction("_flag(dyn): dyn", (value: Json) => value ?? false)
    .registerFunction("_object(list): map", (pairs: [Json, Json][]) =>
      objectOf(pairs.map(([key, value]) => [toText(key), value])),
    )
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
