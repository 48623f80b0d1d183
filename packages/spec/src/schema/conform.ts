import { freezeJson, toJson } from "../json/copy.ts";
import { getOwn, isList, isObject, type Json, type JsonSchema, setOwn } from "../json/values.ts";
import { Validator } from "./validator.ts";

/** Gives the value with its defaults filled in, and a sentence for each way in which it misses the schema. */
export type Conformer = (value: Json) => { value: Json; problems: readonly string[] };

export function compileSchema(schema: JsonSchema): Conformer {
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
function compileDefaults({ items, properties, required }: JsonSchema): ((value: Json) => Json) | undefined {
  const completeItem = items ? compileDefaults(items) : undefined;
  const fields = Object.entries(properties ?? {})
    .map(([name, field]) => ({
      name,
      fallback: field.default === undefined ? undefined : toJson(field.default, "A default"),
      dropsNull: !(isList(required) && required.includes(name)) && !takesNull(field),
      complete: compileDefaults(field),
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
