import { canonicalJson } from "../json/canonical.ts";
import { freezeJson, toJson } from "../json/copy.ts";
import { getOwn, isList, isObject, type Json, type JsonSchema, setOwn } from "../json/values.ts";
import { Validator } from "./validator.ts";

/** Gives the value with its defaults filled in, and a sentence for each way in which it misses the schema. */
export type Conformer = (value: Json) => { value: Json; problems: readonly string[] };

/** The check of a schema that was written in code, for what JSON Schema cannot carry. It gives the value to use. */
export type OwnCheck = Conformer;

/** A symbol, so that it goes along when a schema is spread, and never into a store or to a model. */
const OWN_CHECK = Symbol("own check");
type Checked = JsonSchema & { [OWN_CHECK]?: { check: OwnCheck; mayChange: boolean } };

/** The list of a graph's state fields stands for the schema of its whole state. */
export function setOwnCheck(schema: object, check: OwnCheck, mayChange: boolean): void {
  (schema as Checked)[OWN_CHECK] = { check, mayChange };
}

export const ownCheckOf = (schema: object | null | undefined): OwnCheck | undefined =>
  (schema as Checked | undefined)?.[OWN_CHECK]?.check;

/** `derived`, with the own check of `schema`. */
export function withOwnCheckOf(schema: JsonSchema | null | undefined, derived: JsonSchema): JsonSchema {
  const own = (schema as Checked | undefined)?.[OWN_CHECK];
  return own ? ({ ...derived, [OWN_CHECK]: own } as Checked) : derived;
}

/** JSON Schema loses a pattern's flags and has its own idea of each format, so these are left to the own check. */
function withoutPatterns(this: JsonSchema, keyword: string, value: unknown): unknown {
  const isLeft = (keyword === "pattern" || keyword === "format") && typeof value === "string";
  return isLeft && String(this.type).includes("string") ? undefined : value;
}

export function compileSchema(schema: JsonSchema): Conformer {
  const own = (schema as Checked)[OWN_CHECK];
  if (!own) return compilePlain(schema);
  const conform = compilePlain(JSON.parse(JSON.stringify(schema, withoutPatterns)));
  // Its defaults may be worked out for each value.
  const dropNulls = compileDefaults(schema, false);
  return (given) => {
    const plain = conform(given);
    if (plain.problems.length > 0) return plain;
    const { value, problems } = own.check(dropNulls ? dropNulls(given) : given);
    if (problems.length > 0) return { value: plain.value, problems };
    const checked = conform(value);
    if (own.mayChange) return checked;
    if (canonicalJson(checked.value) === canonicalJson(plain.value)) return plain;
    const problem = "Its schema would change the value, and here it may only check it. Change it in a node.";
    return { value: plain.value, problems: [problem] };
  };
}

function compilePlain(schema: JsonSchema): Conformer {
  const validator = new Validator(schema);
  const complete = compileDefaults(schema);
  return (given) => {
    const value = freezeJson(complete ? complete(given) : given, "The value");
    return { value, problems: validator.problemsOf(value) };
  };
}

/**
 * Fills in defaults, and drops a null given for an optional field: strict models must write one. The parts that
 * need neither are shared, not copied. Undefined if the schema has no field that could need either.
 */
function compileDefaults(
  { items, properties, required }: JsonSchema,
  fills = true,
): ((value: Json) => Json) | undefined {
  const completeItem = items ? compileDefaults(items, fills) : undefined;
  const fields = Object.entries(properties ?? {})
    .map(([name, field]) => ({
      name,
      fallback: field.default === undefined || !fills ? undefined : toJson(field.default, "A default"),
      dropsNull: !(isList(required) && required.includes(name)) && !takesNull(field),
      complete: compileDefaults(field, fills),
    }))
    .filter(({ fallback, dropsNull, complete }) => fallback !== undefined || dropsNull || complete);
  if (!completeItem && fields.length === 0) return undefined;

  return (value) => {
    if (isList(value) && completeItem) {
      const completed = value.map(completeItem);
      return completed.every((item, index) => item === value[index]) ? value : completed;
    }
    if (!isObject(value)) return value;
    let copy: Record<string, Json> | undefined;
    for (const { name, fallback, dropsNull, complete } of fields) {
      const given = getOwn(value, name);
      const isAbsent = given === undefined || (given === null && dropsNull);
      const completed = isAbsent ? fallback : complete ? complete(given) : given;
      if (completed === given) continue;
      copy ??= { ...value };
      if (completed === undefined) delete copy[name];
      else setOwn(copy, name, completed);
    }
    return copy ?? value;
  };
}

function takesNull({ type, anyOf }: JsonSchema): boolean {
  return [type].flat().includes("null") || (Array.isArray(anyOf) && anyOf.some(takesNull));
}
