import { toJsonSchema } from "@valibot/to-json-schema";
import type { JsonSchema } from "../json/values.ts";
import { evalShape } from "./shape.ts";

/** A JSON Schema (draft 7) of an evaluation's file, for editors. */
export function evalJsonSchema(): JsonSchema {
  const schema = toJsonSchema(evalShape, {
    overrideSchema({ valibotSchema: { type }, jsonSchema }) {
      if (type === "object")
        return { ...jsonSchema, patternProperties: { "^x-": {} }, additionalProperties: false };
      // A variant may be a name alone.
      return type === "optional" && jsonSchema.properties?.graph
        ? { anyOf: [jsonSchema, { type: "null" }] }
        : undefined;
    },
  });
  return { ...schema, title: "An evaluation of a graph, version 1" } as JsonSchema;
}
