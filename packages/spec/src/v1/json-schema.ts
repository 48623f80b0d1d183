import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { isList, isObject, type Json, type JsonSchema, mapValues } from "../json/values.ts";
import { TYPE_NAMES } from "../nodes/index.ts";
import { fileShape, nodeShapes, stateKeys } from "./shape.ts";

const IGNORED_KEYS = { "^x-": {} };
const NODE = { $ref: "#/definitions/node" };
const NODES = { type: "object", patternProperties: IGNORED_KEYS, additionalProperties: NODE };
const FIELDS = {
  type: "object",
  patternProperties: IGNORED_KEYS,
  additionalProperties: { $ref: "#/definitions/type" },
};

/** The schemas of the keys whose shapes take any mapping, because their content is checked in a later step. */
const REFINEMENTS: Record<string, object> = {
  nodes: NODES,
  each: NODE,
  finally: NODE,
  input: FIELDS,
  output: FIELDS,
  form: FIELDS,
  state: { ...FIELDS, additionalProperties: { $ref: "#/definitions/stateField" } },
};

/** Makes each object that lists its keys refuse all others, apart from `x-` keys. */
function close(schema: Json): Json {
  if (isList(schema)) return schema.map(close);
  if (!isObject(schema)) return schema;
  const { $schema: _dialect, properties, propertyNames, ...keywords } = schema;
  const closed = mapValues(keywords, close);
  if (propertyNames) return { ...closed, patternProperties: IGNORED_KEYS };
  if (!isObject(properties) || Object.keys(properties).length === 0) return closed;
  const refined = mapValues(properties, (property, key) => {
    const { description, type } = property as JsonSchema;
    return type === "object" && key in REFINEMENTS
      ? ({ description, ...REFINEMENTS[key] } as Json)
      : close(property);
  });
  return { ...closed, properties: refined, patternProperties: IGNORED_KEYS, additionalProperties: false };
}

const convert = (shape: v.GenericSchema): JsonSchema => close(toJsonSchema(shape) as Json) as JsonSchema;

/** A JSON Schema (draft 7) of the version 1 file, for editors. `check` knows more, and has the last word. */
export function graphJsonSchema(): JsonSchema {
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Graph, version 1",
    ...convert(fileShape),
    definitions: {
      node: {
        type: "object",
        required: ["type"],
        properties: { type: { enum: TYPE_NAMES } },
        allOf: TYPE_NAMES.map((type) => ({
          if: { properties: { type: { const: type } }, required: ["type"] },
          // biome-ignore lint/suspicious/noThenProperty: this is JSON Schema's keyword
          then: convert(nodeShapes[type]),
        })),
      },
      stateField: {
        allOf: [{ $ref: "#/definitions/type" }, { properties: toJsonSchema(v.object(stateKeys)).properties }],
      },
      type: {
        description: "A type's name, a|b|c, [type], or JSON Schema keywords.",
        anyOf: [
          { enum: ["string", "number", "integer", "boolean", "object", "array", "media", "any"] },
          { type: "string", pattern: "\\|" },
          { type: "array", minItems: 1, maxItems: 1 },
          { type: "object" },
        ],
      },
    },
  };
}
