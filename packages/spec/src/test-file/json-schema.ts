import { toJsonSchema } from "@valibot/to-json-schema";
import type * as v from "valibot";
import type { JsonSchema } from "../json/values.ts";
import { caseShape, expectShape, fileShape, givenShape } from "./shape.ts";
import { CASE_SPELLINGS, EXPECT_SPELLINGS, type Spellings, STATUS_SPELLINGS } from "./spellings.ts";

const ref = (name: string): object => ({ $ref: `#/definitions/${name}` });

/** `inner` says more about the keys that the shape leaves open. */
function mapping(shape: v.GenericSchema, spellings: Spellings, inner: Record<string, object> = {}): object {
  const { properties = {} } = toJsonSchema(shape);
  const entries = Object.entries(properties).flatMap(([key, property]) =>
    [key, ...(spellings[key] ?? [])].map((word) => [word, { ...(property as object), ...inner[key] }]),
  );
  return {
    type: "object",
    properties: Object.fromEntries(entries),
    patternProperties: { "^x-": {} },
    additionalProperties: false,
  };
}

/** A JSON Schema (draft 7) of a test file, for editors. */
export function testJsonSchema(): JsonSchema {
  const list = { type: "array", items: ref("case") };
  const expect = { allOf: [ref("expect")] };
  const cases = { anyOf: [list, { type: "object", additionalProperties: ref("case") }] };
  const defaults = mapping(givenShape, CASE_SPELLINGS);
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Tests of a graph, version 1",
    anyOf: [mapping(fileShape, CASE_SPELLINGS, { defaults, cases, expect }), list],
    definitions: {
      case: mapping(caseShape, CASE_SPELLINGS, { expect }),
      expect: mapping(expectShape, EXPECT_SPELLINGS, {
        status: { enum: Object.entries(STATUS_SPELLINGS).flat(2) },
      }),
    },
  } as JsonSchema;
}
