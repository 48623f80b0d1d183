import { didYouMean } from "../errors/suggest.ts";
import { getOwn, type Json, toText } from "../json/values.ts";
import { compileSchema } from "../schema/conform.ts";
import {
  alternatives,
  declaredAt,
  describeType,
  fieldsOf,
  itemsOf,
  kindOf,
  memberOf,
  ORIGIN,
  type Type,
  valuesOf,
} from "./type.ts";

/** Why no value of one type is a value of another. */
export interface Mismatch {
  /** The way to the part at fault. `"[]"` is any item of a list. */
  path: (string | number)[];
  /** The rest of a sentence whose subject is that part, such as `must be text, but is a number.` */
  problem: string;
  /** The types of that part. */
  given: Type;
  wanted: Type;
  /** Whether it is of the wrong kind altogether. */
  isKind?: boolean;
}

/**
 * Undefined if some value of `given` may fit `wanted`. Null and the empty list do not count as fitting, since they
 * fit nearly anything.
 */
export function findMismatch(given: Type, wanted: Type): Mismatch | undefined {
  const targets = alternatives(wanted);
  const sources = alternatives(given);
  if (sources.length === 0 || targets.length === 0) return undefined;
  let nearest: Mismatch | undefined;
  for (const source of sources) {
    for (const target of targets) {
      if (!kindOf(source) || !kindOf(target)) return undefined;
      if (kindOf(source) !== kindOf(target)) continue;
      const found = mismatchOfKind(source, target);
      if (!found) return undefined;
      nearest ??= found;
    }
  }
  const problem = `must be ${describeType(wanted)}, but is ${describeType(given)}.`;
  return nearest ?? { path: [], problem, given, wanted, isKind: true };
}

function below(key: string | number, found: Mismatch | undefined): Mismatch | undefined {
  return found && { ...found, path: [key, ...found.path] };
}

function mismatchOfKind(given: Type, wanted: Type): Mismatch | undefined {
  if (given.type === "object") return mismatchOfObject(given, wanted);
  if (given.type !== "array") {
    const problem = scalarProblem(given, wanted);
    return problem === undefined ? undefined : { path: [], problem, given, wanted };
  }
  const items = given.prefixItems as Type[] | undefined;
  if (!items) return below("[]", findMismatch(itemsOf(given), itemsOf(wanted)));
  for (const [at, item] of items.entries()) {
    const found = findMismatch(declaredAt(given[ORIGIN], item), itemsOf(wanted));
    if (found) return below(at, found);
  }
  return undefined;
}

function mismatchOfObject(given: Type, wanted: Type): Mismatch | undefined {
  for (const name of fieldsOf(given)) {
    const [field, target] = [memberOf(given, name) as Type, memberOf(wanted, name)];
    const found = target && findMismatch(field, target);
    if (found) return below(name, found);
    if (target || !given.required?.includes(name)) continue;
    const problem = `is not a declared field.${didYouMean(name, fieldsOf(wanted))}`;
    return { path: [name], problem, given: field, wanted };
  }
  const missing = wanted.required?.find(
    (name) => !memberOf(given, name) && getOwn(wanted.properties, name)?.default === undefined,
  );
  if (missing === undefined) return undefined;
  const problem = `needs the field "${missing}". Add it, or declare it as "${missing}?".`;
  return { path: [], problem, given, wanted: memberOf(wanted, missing) ?? wanted };
}

function scalarProblem(given: Type, wanted: Type): string | undefined {
  const [values, allowed] = [valuesOf(given), valuesOf(wanted)];
  if (!values || values.length === 0) return undefined;
  const [value, another] = values as [Json, Json?];
  if (allowed) {
    if (values.some((one) => allowed.includes(one))) return undefined;
    const names = allowed.map(toText);
    if (another !== undefined) return `must be one of ${names.join("|")}, but is ${values.join("|")}.`;
    return `cannot be ${JSON.stringify(value)}.${didYouMean(toText(value), names)}`;
  }
  if (another !== undefined) return undefined;
  const [problem] = compileSchema(wanted)(value).problems;
  return problem?.replace(/^The value /, "");
}
