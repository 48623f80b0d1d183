import { toJson } from "../json/copy.ts";
import { getOwn, isObject, type Json, type JsonSchema, mapValues } from "../json/values.ts";
import { compileSchema } from "../schema/conform.ts";
import { placeholder } from "./placeholder.ts";

/** For a dry run: the value, with a placeholder for each part that the schema refuses. */
export function fitted(schema: JsonSchema, given: Json, label: string): Json {
  const { value, problems } = compileSchema(schema)(given);
  if (problems.length === 0) return value;
  // A `$ref` in a part would point outside it.
  const hasParts = isObject(given) && schema.properties && !JSON.stringify(schema).includes('"$ref"');
  const made = hasParts
    ? mapValues(schema.properties ?? {}, (part, name) => fitted(part, getOwn(given, name) ?? null, name))
    : placeholder(schema, label);
  return toJson(made, label);
}
