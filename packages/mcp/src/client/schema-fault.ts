import { messageOf } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonObject, type JsonSchema } from "@graph/spec/json";
import { compileSchema } from "@graph/spec/plan";

// The validator meets some faults only when a value reaches them, and a vendor refuses a whole request for one
// malformed schema. So a server's schemas are looked through beforehand.

const TYPES = new Set<Json>(["string", "number", "integer", "boolean", "object", "array", "null"]);
const SINGLE = ["items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else"];
const LISTS = ["allOf", "anyOf", "oneOf", "prefixItems"];
const MAPS = ["properties", "patternProperties", "$defs", "definitions"];

const isText = (value: Json): boolean => typeof value === "string";
const isNumber = (value: Json): boolean => typeof value === "number";
const isFilled = (value: Json): boolean => isList(value) && value.length > 0;
/** In draft 4 it is a flag. */
const isExclusive = (value: Json): boolean => isNumber(value) || typeof value === "boolean";

/** For each keyword, whether a value is one that it takes. */
const SHAPES = new Map<string, (value: Json) => boolean>([
  ["type", (value) => isFilled([value].flat()) && [value].flat().every((name) => TYPES.has(name))],
  ["required", (value) => isList(value) && value.every(isText)],
  ["enum", isList],
  ["pattern", (value) => isPattern(value)],
  ["multipleOf", (value) => isNumber(value) && Number(value) > 0],
  ["uniqueItems", (value) => typeof value === "boolean"],
  [
    "dependentRequired",
    (value) => isObject(value) && Object.values(value).every((names = null) => isList(names)),
  ],
  ["exclusiveMinimum", isExclusive],
  ["exclusiveMaximum", isExclusive],
  ...["$ref", "title", "description", "format"].map((keyword) => [keyword, isText] as const),
  ...["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"].map(
    (keyword) => [keyword, isNumber] as const,
  ),
  ...LISTS.map((keyword) => [keyword, isFilled] as const),
  ...MAPS.map((keyword) => [keyword, isObject] as const),
  ["patternProperties", (value) => isObject(value) && Object.keys(value).every(isPattern)],
]);

/** One that the validator cannot read gives the same problem whether it must match or must not. */
function isPattern(pattern: Json): boolean {
  const passes = (schema: JsonObject): boolean =>
    compileSchema(schema as JsonSchema)("").problems.length === 0;
  return isText(pattern) && (passes({ pattern }) || passes({ not: { pattern } }));
}

function partsOf(keyword: string, value: Json): [string, Json | undefined][] {
  if (MAPS.includes(keyword) || LISTS.includes(keyword) || (keyword === "items" && isList(value)))
    return Object.entries(value as JsonObject).map(([key, part]) => [`${keyword}/${key}`, part]);
  return SINGLE.includes(keyword) ? [[keyword, value]] : [];
}

function faultIn(schema: Json | undefined, place: string, references: Set<Json>): string | undefined {
  if (typeof schema === "boolean") return undefined;
  if (!isObject(schema)) return `${place} is not a schema`;
  for (const [keyword, value = null] of Object.entries(schema)) {
    // Many generators write null for a keyword that they do not set.
    if (value === null) continue;
    if (SHAPES.get(keyword)?.(value) === false)
      return `${place}/${keyword} cannot be ${JSON.stringify(value).slice(0, 60)}`;
    if (keyword === "$ref") references.add(value);
    for (const [step, part] of partsOf(keyword, value)) {
      const fault = faultIn(part, `${place}/${step}`, references);
      if (fault) return fault;
    }
  }
  return undefined;
}

/** What is wrong with a JSON Schema, if anything. Await `loadPatternsFor` first. */
export function schemaFault(schema: JsonObject): string | undefined {
  const references = new Set<Json>();
  try {
    const fault = faultIn(schema, "#", references);
    if (fault) return fault.slice(0, 300);
    // Checking any value makes the validator follow each reference, or throw.
    const followed = [...references].map(($ref) => ({ not: { $ref } }));
    const allOf = [...((schema.allOf ?? []) as Json[]), ...followed];
    compileSchema({ ...schema, allOf } as JsonSchema)(null);
    return undefined;
  } catch (error) {
    return messageOf(error).split("\n")[0]?.slice(0, 300);
  }
}
