import type { OutputUnit } from "@cfworker/json-schema";
import { describeValue } from "../errors/describe.ts";
import { GraphError } from "../errors/graph-error.ts";
import { didYouMean } from "../errors/suggest.ts";
import { freezeJson, toJson } from "../json/copy.ts";
import { losesDigits } from "../json/long-numbers.ts";
import {
  getMember,
  getOwn,
  isList,
  isObject,
  type Json,
  type JsonSchema,
  setOwn,
  toText,
} from "../json/values.ts";
import { quickFit } from "./quick-fit.ts";
import { createValidator } from "./validator.ts";

/** Gives the value with its defaults filled in, and a sentence for each way in which it misses the schema. */
export type Conformer = (value: Json) => { value: Json; problems: readonly string[] };

const MOST_PROBLEMS = 8;
const NONE: readonly string[] = [];
// These only say that something below them failed, and that something has its own entry.
const SUMMARIES = new Set(["properties", "items", "additionalProperties", "prefixItems", "allOf", "$ref"]);

export function compileSchema(schema: JsonSchema): Conformer {
  const surelyFits = quickFit(schema);
  let validate: ReturnType<typeof createValidator> | undefined;
  return (given) => {
    if (surelyFits(given)) return { value: freezeJson(given, "The value"), problems: NONE };
    const value = freezeJson(complete(given, schema), "The value");
    try {
      validate ??= createValidator(schema);
      const errors = validate(value);
      return { value, problems: errors.length === 0 ? NONE : describe(errors, value, schema) };
    } catch (error) {
      // The validator spells each key as a part of a URI.
      if (error instanceof URIError) return { value, problems: ["A key has half of a surrogate pair."] };
      if (!GraphError.is(error)) throw error;
      return { value, problems: [error.message] };
    }
  };
}

/** Fills in defaults, and drops a null given for an optional field: strict models must write one. */
function complete(value: Json, schema: JsonSchema): Json {
  const { items, properties } = schema;
  if (isList(value)) return items ? value.map((item) => complete(item, items)) : value;
  if (!isObject(value) || !properties) return value;
  const completed: Record<string, Json> = { ...value };
  for (const [name, property] of Object.entries(properties)) {
    const given = getOwn(value, name);
    const absent =
      given === undefined || (given === null && !schema.required?.includes(name) && !takesNull(property));
    if (!absent) setOwn(completed, name, complete(given, property));
    else if (property.default !== undefined) setOwn(completed, name, toJson(property.default, "The default"));
    else delete completed[name];
  }
  return completed;
}

function takesNull({ type, anyOf }: JsonSchema): boolean {
  return [type].flat().includes("null") || (Array.isArray(anyOf) && anyOf.some(takesNull));
}

function segments(pointer: string): string[] {
  const unescaped = (segment: string): string =>
    decodeURI(segment).replaceAll("~1", "/").replaceAll("~0", "~");
  return pointer.split("/").slice(1).map(unescaped);
}

function follow(root: Json, path: string[]): Json {
  return path.reduce((value: Json, key) => getMember(value, isList(value) ? Number(key) : key), root);
}

function describe(errors: OutputUnit[], value: Json, schema: JsonSchema): string[] {
  const problems = new Set<string>();
  for (const error of errors) {
    if (SUMMARIES.has(error.keyword)) continue;
    const problem = describeOne(error, value, schema);
    if (problem) problems.add(problem);
    if (problems.size === MOST_PROBLEMS) break;
  }
  return problems.size > 0 ? [...problems] : errors.slice(0, 1).map((error) => error.error);
}

function describeOne(error: OutputUnit, root: Json, rootSchema: JsonSchema): string | undefined {
  const path = segments(error.instanceLocation);
  const subject = path.length > 0 ? `"${path.join(".")}"` : "The value";
  const found = describeValue(follow(root, path));
  const expected = follow(rootSchema as Json, segments(error.keywordLocation));
  if (error.keyword === "required") {
    return `"${[...path, /"(.*)"/.exec(error.error)?.[1]].join(".")}" is missing.`;
  }
  if (error.keyword === "type" && expected) {
    const types = [expected].flat().join(" or ");
    const isLong = /integer|number/.test(types) && losesDigits(toText(follow(root, path)));
    const advice = isLong ? " No number can hold all of its digits, so the field's type must be string." : "";
    return `${subject} must be of type ${types}, but is ${found}.${advice}`;
  }
  if (error.keyword === "enum" && isList(expected)) {
    const options = expected.map((option) => toText(option ?? "null"));
    return `${subject} must be one of ${options.join(", ")}, but is ${found}.`;
  }
  if (error.keyword !== "false") return `${subject}: ${error.error}`;

  const parent = path
    .slice(0, -1)
    .reduce<JsonSchema | undefined>(
      (schema, key) => getOwn(schema?.properties, key) ?? schema?.items,
      rootSchema,
    );
  const name = path.at(-1) ?? "";
  // A declared field that fails its own type is reported as an extra one too.
  if (getOwn(parent?.properties, name)) return undefined;
  return `${subject} is not a known field.${didYouMean(name, Object.keys(parent?.properties ?? {}))}`;
}
