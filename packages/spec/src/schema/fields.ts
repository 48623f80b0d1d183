import { describeValue } from "../errors/describe.ts";
import { GraphError, messageOf } from "../errors/graph-error.ts";
import { didYouMean, nearest } from "../errors/suggest.ts";
import {
  getOwn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  type JsonSchema,
  mapValues,
  setOwn,
  toText,
} from "../json/values.ts";
import { arePatternsLoaded, compileLoadedPattern } from "../pattern/lazy.ts";
import { compileSchema } from "./conform.ts";
import { mediaSchema } from "./media.ts";

type Path = readonly (string | number)[];
export type FieldProblem = (code: "unknown-key" | "type-mismatch", message: string, path: Path) => void;

const TYPES = ["string", "number", "integer", "boolean", "object", "array", "media", "any"];

const isText = (value: Json): boolean => typeof value === "string";
const isNumber = (value: Json): boolean => typeof value === "number";
const isCount = (value: Json): boolean => Number.isInteger(value) && (value as number) >= 0;

/** The JSON Schema keywords that hold no schema themselves, each with what it takes. */
const KEYWORDS: Record<string, [test: (value: Json) => boolean, expected: string]> = Object.fromEntries(
  (
    [
      ["title description format pattern", isText, "text"],
      ["minimum maximum exclusiveMinimum exclusiveMaximum multipleOf", isNumber, "a number"],
      ["minLength maxLength minItems maxItems minProperties maxProperties", isCount, "a whole number"],
      ["enum examples", isList, "a list"],
      ["required", (value: Json) => isList(value) && value.every(isText), "a list of field names"],
      ["uniqueItems deprecated", (value: Json) => typeof value === "boolean", "true or false"],
      ["default const", () => true, "any value"],
    ] as const
  ).flatMap(([names, test, expected]) => names.split(" ").map((name) => [name, [test, expected]])),
);
export const NESTING_KEYWORDS = [
  "type",
  "items",
  "properties",
  "additionalProperties",
  "anyOf",
  "oneOf",
  "allOf",
  "not",
];
const FIELD_KEYWORDS: readonly string[] = [...NESTING_KEYWORDS, ...Object.keys(KEYWORDS)];

const entriesOf = (object: JsonObject): [string, Json][] =>
  Object.entries(object).filter(([key]) => !key.startsWith("x-"));

/** `{ title: string, tags?: [string] }` as a closed JSON Schema. */
export function parseFields(fields: JsonObject, report: FieldProblem, path: Path = []): JsonSchema {
  const properties: Record<string, JsonSchema> = {};
  const required: string[] = [];
  for (const [key, type] of Object.entries(fields)) {
    if (key.startsWith("x-") && !isFieldType(type)) continue;
    const name = key.replace(/\?$/, "");
    if (getOwn(properties, name))
      report("type-mismatch", `The field "${name}" is declared twice.`, [...path, key]);
    const schema = parseType(type, report, [...path, key]);
    setOwn(properties, name, schema);
    if (name === key && schema.default === undefined) required.push(name);
  }
  return { type: "object", properties, required, additionalProperties: false };
}

export function parseType(type: Json, report: FieldProblem, path: Path): JsonSchema {
  if (typeof type === "string") return parseName(type, report, path);
  if (isObject(type)) {
    return isLongForm(type) ? parseLongForm(type, report, path) : parseFields(type, report, path);
  }
  if (isList(type) && type.length === 1) {
    const element = type[0] as Json;
    // In a list, `{ type: string, name: string }` is an object with a field named "type".
    const parse = isObject(element) && readsAsFields(element) ? parseFields : parseType;
    return { type: "array", items: parse(element as JsonObject, report, [...path, 0]) };
  }
  const hint = isList(type) ? "A list has one element type, as in [string]; write choices as a|b|c." : "";
  report("type-mismatch", hint || `A type such as string is needed here, not ${describeValue(type)}.`, path);
  return {};
}

function parseName(name: string, report: FieldProblem, path: Path): JsonSchema {
  if (name.includes("|")) {
    const values = name.split("|").map((value) => value.trim());
    if (values.includes("")) report("type-mismatch", `"${name}" has an empty alternative.`, path);
    return { type: "string", enum: [...new Set(values)] };
  }
  if (name === "any") return {};
  if (name === "media") return mediaSchema();
  if (TYPES.includes(name) || name === "null") return { type: name };
  let hint = didYouMean(name, TYPES);
  if (name.endsWith("?")) hint = " Put the ? after the field's name.";
  if (name.endsWith("[]")) hint = ` Write a list as [${name.slice(0, -2)}].`;
  report("type-mismatch", `"${name}" is not a type.${hint}`, path);
  return {};
}

/** Whether it is plainly a type. That tells a field whose name starts with `x-` from a note. */
export function isFieldType(value: Json): boolean {
  if (isList(value)) return value.length === 1 && isFieldType(value[0] as Json);
  if (!isObject(value)) return readsAsType(value);
  if (Object.hasOwn(value, "type")) return isFieldType(value.type as Json);
  return entriesOf(value).every(([, type]) => isFieldType(type)) && Object.values(value).some(isFieldType);
}

function readsAsType(value: Json): boolean {
  if (typeof value === "string") return TYPES.includes(value) || /^[^|\s]+( ?\| ?[^|\s]+)+$/.test(value);
  return isList(value) ? value.length === 1 && readsAsType(value[0] as Json) : isObject(value);
}

function readsAsFields(object: JsonObject): boolean {
  const entries = entriesOf(object);
  if (entries.length === 1 && isObject(object.type)) return false;
  if (entries.some(([key]) => !FIELD_KEYWORDS.includes(key))) return true;
  return !isObject(object.properties) && entries.every(([, value]) => readsAsType(value));
}

export function isLongForm(object: JsonObject): boolean {
  return Object.hasOwn(object, "type") || Object.keys(object).length === 0 || !readsAsFields(object);
}

export function parseLongForm(
  form: JsonObject,
  report: FieldProblem,
  path: Path,
  extraKeys: string[] = [],
): JsonSchema {
  const { type = "any" } = form;
  const isUnion =
    isList(type) &&
    type.length > 1 &&
    type.every((name) => [...TYPES, "null"].includes(name === null ? "null" : toText(name)));
  let schema: JsonSchema;
  if (isUnion) schema = unionOf(type.map(String));
  else if (isObject(type)) schema = parseFields(type, report, [...path, "type"]);
  else schema = parseType(type, report, [...path, "type"]);

  for (const [keyword, value] of entriesOf(form)) {
    if (keyword === "type" || extraKeys.includes(keyword)) continue;
    const parsed = parseKeyword(keyword, value, report, [...path, keyword], extraKeys);
    if (parsed !== undefined) schema[keyword] = parsed;
  }
  if (schema.default !== undefined && schema.default !== null) {
    const [problem] = compileSchema(schema)(schema.default).problems;
    if (problem)
      report("type-mismatch", `The default does not fit its type. ${problem}`, [...path, "default"]);
  }
  return schema;
}

function unionOf(names: string[]): JsonSchema {
  if (names.includes("any")) return {};
  if (!names.includes("media")) return { type: names };
  return { anyOf: names.map((type) => (type === "media" ? mediaSchema() : { type })) };
}

function parseKeyword(
  keyword: string,
  value: Json,
  report: FieldProblem,
  path: Path,
  extraKeys: string[],
): unknown {
  const nested = (type: Json, ...steps: (string | number)[]): JsonSchema =>
    parseType(type, report, [...path, ...steps]);
  if (keyword === "additionalProperties" && typeof value === "boolean") return value;
  if (["items", "additionalProperties", "not"].includes(keyword)) return nested(value);
  if (keyword === "properties" && isObject(value))
    return mapValues(value, (type, name) => nested(type, name));
  if (keyword.endsWith("Of") && NESTING_KEYWORDS.includes(keyword) && isList(value)) {
    return value.map((type, position) => nested(type, position));
  }

  if (!FIELD_KEYWORDS.includes(keyword)) {
    const known = [...FIELD_KEYWORDS, ...extraKeys];
    const hint = nearest(keyword, known)
      ? didYouMean(keyword, known)
      : " For an object that has a field named type, write { type: { type: …, other: … } }.";
    report("unknown-key", `"${keyword}" is not a keyword of a field.${hint}`, path);
    return undefined;
  }
  const [fits, expected] = getOwn(KEYWORDS, keyword) ?? [
    () => false,
    keyword === "properties" ? "a mapping" : "a list",
  ];
  const problem = fits(value)
    ? patternProblem(keyword, value)
    : `must be ${expected}, not ${describeValue(value)}`;
  if (!problem) return value;
  report("type-mismatch", `"${keyword}" ${problem}.`, path);
  return undefined;
}

function patternProblem(keyword: string, value: Json): string | undefined {
  try {
    if (keyword !== "pattern") return undefined;
    // Models' vendors read it as JavaScript's.
    new RegExp(value as string, "u");
    if (arePatternsLoaded()) compileLoadedPattern(value as string, false, true);
    return undefined;
  } catch (error) {
    if (GraphError.is(error)) return `cannot be used. ${error.message.replace(/\.$/, "")}`;
    return `is not a regular expression (${messageOf(error)})`;
  }
}
