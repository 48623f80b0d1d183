import type { Schema } from "@cfworker/json-schema";
import { didYouMean } from "../errors/suggest.ts";
import { canonicalJson } from "../json/canonical.ts";
import { isList, isObject, type Json, type JsonObject } from "../json/values.ts";
import { allOf, always, type Check, type Compiler, every, type Keywords } from "./check.ts";
import type { Key, Report } from "./report.ts";
import { sizeRule } from "./value-keywords.ts";

/** Gives the check of a field or an item, or undefined if the keyword says nothing about it. */
type Select<K extends Key> = (key: K, evaluated: Set<Key> | undefined) => Check | undefined;

function eachField(select: Select<string>): Check {
  return (value, report, evaluated) =>
    !isObject(value) ||
    every(Object.keys(value), report, (key) => {
      const check = select(key, evaluated);
      if (check) evaluated?.add(key);
      return !check || check(value[key] as Json, report?.at(key));
    });
}

function eachItem(select: Select<number>): Check {
  return (value, report, evaluated) =>
    !isList(value) ||
    every(value, report, (item, index) => {
      const check = select(index, evaluated);
      if (check) evaluated?.add(index);
      return !check || check(item, report?.at(index));
    });
}

function required(names: readonly string[], problem = "is missing."): Check {
  const all = [...names];
  return (value, report) =>
    !isObject(value) ||
    every(all, report, (name) => Object.hasOwn(value, name) || (report?.at(name).add(problem) ?? false));
}

/** The check of a field that `schema` does not name. */
function otherField(given: Schema | boolean, { properties }: Schema, compiler: Compiler): Select<string> {
  const check = compiler.compile(given);
  if (given !== false) return () => check;
  return (key) => (_value, report) =>
    report?.add(`is not a known field.${didYouMean(key, Object.keys(properties ?? {}))}`) ?? false;
}

/** What an object must also fit when it has a field: more fields, or a schema. */
function dependencies(given: Record<string, Schema | string[]>, _schema: Schema, compiler: Compiler): Check {
  return allOf(
    Object.entries(given).map(([name, needs]): Check => {
      const check = Array.isArray(needs)
        ? required(needs, `is missing, and "${name}" needs it.`)
        : compiler.compile(needs);
      return (value, report, evaluated) =>
        !isObject(value) || !Object.hasOwn(value, name) || check(value, report, evaluated);
    }),
  );
}

function firstItems(schemas: (Schema | boolean)[], _schema: Schema, compiler: Compiler): Check {
  const checks = schemas.map(compiler.compile);
  return eachItem((index) => checks[index]);
}

function itemsFrom(start: number, check: Check): Check {
  const inFull = eachItem((index) => (index >= start ? check : undefined));
  // A map's input may have thousands of items, and the plain loop takes half the time.
  return (value, report, evaluated) => {
    if (report || evaluated || !isList(value)) return inFull(value, report, evaluated);
    for (let index = start; index < value.length; index++) if (!check(value[index] as Json)) return false;
    return true;
  };
}

function uniqueItems(value: Json, report?: Report): boolean {
  if (!isList(value)) return true;
  const indexes = new Map<string, number>();
  for (const [index, item] of value.entries()) {
    const text = canonicalJson(item);
    const first = indexes.get(text);
    if (first !== undefined)
      return report?.add(`has the same item at indexes ${first} and ${index}.`) ?? false;
    indexes.set(text, index);
  }
  return true;
}

const fieldCount = (object: JsonObject): number => Object.keys(object).length;
const itemCount = (list: readonly Json[]): number => list.length;

/** The keywords that look at an object's fields or a list's items. */
export const PART_KEYWORDS: Keywords = {
  // Some servers still write the flag of draft 3 on a field.
  required: (names) => (typeof names === "boolean" ? always : required(names)),
  minProperties: sizeRule(isObject, fieldCount, "field", "least"),
  maxProperties: sizeRule(isObject, fieldCount, "field", "most"),
  propertyNames(given, _schema, compiler) {
    const check = compiler.compile(given);
    return (value, report) =>
      !isObject(value) ||
      every(Object.keys(value), report, (key) => {
        if (check(key)) return true;
        report?.at(key).add("is not allowed as a field's name.");
        return report ? check(key, report.at(key)) : false;
      });
  },
  dependentRequired: dependencies,
  dependentSchemas: dependencies,
  dependencies,
  properties(given, _schema, compiler) {
    const checks = new Map(Object.entries(given).map(([name, field]) => [name, compiler.compile(field)]));
    return eachField((key) => checks.get(key));
  },
  patternProperties: (given, _schema, compiler) =>
    allOf(
      Object.entries(given).map(([source, field]) => {
        const [matches, check] = [compiler.pattern(source), compiler.compile(field)];
        return eachField((key) => (matches(key) ? check : undefined));
      }),
    ),
  additionalProperties(given, schema, compiler) {
    const names = new Set(Object.keys(schema.properties ?? {}));
    const patterns = Object.keys(schema.patternProperties ?? {}).map(compiler.pattern);
    const other = otherField(given, schema, compiler);
    return eachField((key, evaluated) =>
      names.has(key) || patterns.some((matches) => matches(key)) ? undefined : other(key, evaluated),
    );
  },

  minItems: sizeRule(isList, itemCount, "item", "least"),
  maxItems: sizeRule(isList, itemCount, "item", "most"),
  prefixItems: firstItems,
  // Before draft 2020-12, a list here did what `prefixItems` does, and `additionalItems` was for the rest.
  items: (given, schema, compiler) =>
    Array.isArray(given)
      ? firstItems(given, schema, compiler)
      : itemsFrom(schema.prefixItems?.length ?? 0, compiler.compile(given)),
  additionalItems: (given, { items }, compiler) =>
    Array.isArray(items) ? itemsFrom(items.length, compiler.compile(given)) : always,
  contains(given, schema, compiler) {
    const [minContains, maxContains] = [schema.minContains ?? 1, schema.maxContains ?? Infinity];
    const check = compiler.compile(given);
    return (value, report, evaluated) => {
      if (!isList(value)) return true;
      const found = [...value.keys()].filter((index) => check(value[index] as Json));
      for (const index of found) evaluated?.add(index);
      if (found.length >= minContains && found.length <= maxContains) return true;
      const limit = found.length < minContains ? `least ${minContains}` : `most ${maxContains}`;
      return (
        report?.add(
          `must have at ${limit} of the items that "contains" asks for, but has ${found.length}.`,
        ) ?? false
      );
    };
  },
  uniqueItems: (isAsked) => (isAsked ? uniqueItems : always),

  // Last, since they apply to what all the other keywords have left.
  unevaluatedProperties(given, schema, compiler) {
    const other = otherField(given, schema, compiler);
    return eachField((key, evaluated) => (evaluated?.has(key) ? undefined : other(key, evaluated)));
  },
  unevaluatedItems(given, _schema, compiler) {
    const check = compiler.compile(given);
    return eachItem((index, evaluated) => (evaluated?.has(index) ? undefined : check));
  },
};
