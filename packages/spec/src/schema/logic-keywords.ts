import type { Schema } from "@cfworker/json-schema";
import type { Json } from "../json/values.ts";
import { allOf, always, type Check, type Compiler, type Keywords } from "./check.ts";
import type { Key, Report } from "./report.ts";

/** For a schema that may miss without harm: what it evaluates counts only if it fits. */
export function attempt(check: Check, value: Json, report?: Report, evaluated?: Set<Key>): boolean {
  const own = evaluated && new Set<Key>();
  if (!check(value, report, own)) return false;
  for (const key of own ?? []) evaluated?.add(key);
  return true;
}

function alternatives(schemas: Schema[], compiler: Compiler, isExclusive: boolean): Check {
  const checks = schemas.map(compiler.compile);
  return (value, report, evaluated) => {
    const drafts = report && checks.map(() => report.draft());
    let matches = 0;
    for (const [index, check] of checks.entries()) {
      if (attempt(check, value, drafts?.[index], evaluated)) matches++;
      if (matches > 0 && !isExclusive && !evaluated) return true;
    }
    if (matches > 1 && isExclusive)
      return report?.add(`must fit exactly one of its alternatives, but fits ${matches}.`) ?? false;
    if (matches > 0) return true;
    report?.add("fits none of its alternatives.");
    for (const draft of drafts ?? []) report?.include(draft);
    return false;
  };
}

/** The keywords that apply other schemas to the same value. */
export const LOGIC_KEYWORDS: Keywords = {
  $ref: (_given, schema, compiler) => compiler.follow(schema),
  $recursiveRef: (_given, schema, compiler) => compiler.recurse(schema),
  not(given, _schema, compiler) {
    const check = compiler.compile(given);
    return (value, report) => !check(value) || (report?.add('is ruled out by the schema\'s "not".') ?? false);
  },
  anyOf: (schemas, _schema, compiler) => alternatives(schemas, compiler, false),
  oneOf: (schemas, _schema, compiler) => alternatives(schemas, compiler, true),
  allOf: (schemas, _schema, compiler) => allOf(schemas.map(compiler.compile)),
  if(given, schema, compiler) {
    const condition = compiler.compile(given);
    const [whenMet, otherwise] = [schema.then, schema.else].map((each) => compiler.compile(each ?? true));
    return (value, report, evaluated) => {
      const check = (attempt(condition, value, undefined, evaluated) ? whenMet : otherwise) ?? always;
      return check(value, report, evaluated);
    };
  },
};
