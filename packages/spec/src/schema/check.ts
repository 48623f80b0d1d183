import type { Schema } from "@cfworker/json-schema";
import type { Json } from "../json/values.ts";
import type { Key, Report } from "./report.ts";

/**
 * Whether a value fits. Without a report it stops at the first miss. `evaluated` collects the fields or items
 * that a keyword has looked at, and is given only under a schema with an `unevaluated` keyword.
 */
export type Check = (value: Json, report?: Report, evaluated?: Set<Key>) => boolean;

/** What a keyword needs from the schema that it is a part of. */
export interface Compiler {
  compile(schema: Schema | boolean): Check;
  /** The check of the schema that the `$ref` of `schema` names. */
  follow(schema: Schema): Check;
  /** The same for `$recursiveRef`, whose target depends on the schemas that led to it. */
  recurse(schema: Schema): Check;
  pattern(source: string): (text: string) => boolean;
}

/** By keyword, in the order in which problems are reported. `given` is the keyword's value. */
export type Keywords = {
  [Name in keyof Schema]?: (given: NonNullable<Schema[Name]>, schema: Schema, compiler: Compiler) => Check;
};

export const always: Check = () => true;

/** A keyword that tests values of one type, and lets the others pass. */
export function rule<T extends Json>(
  applies: (value: Json) => value is T,
  fits: (value: T) => boolean,
  explain: (value: T) => string,
): Check {
  return (value, report) => !applies(value) || fits(value) || (report?.add(explain(value)) ?? false);
}

/** `items.every(fits)`, which goes on past a miss while the report has room. */
export function every<T>(
  items: readonly T[],
  report: Report | undefined,
  fits: (item: T, index: number) => boolean,
): boolean {
  let allFit = true;
  for (let index = 0; index < items.length; index++) {
    if (fits(items[index] as T, index)) continue;
    if (!report || report.isFull) return false;
    allFit = false;
  }
  return allFit;
}

export function allOf(checks: readonly Check[]): Check {
  if (checks.length <= 1) return checks[0] ?? always;
  return (value, report, evaluated) => every(checks, report, (check) => check(value, report, evaluated));
}
