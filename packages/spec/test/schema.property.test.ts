import type { Json, JsonSchema } from "@graph/spec/json";
import { compileSchema } from "@graph/spec/plan";
import fc from "fast-check";
import { expect, test } from "vitest";

const name = fc.constantFrom("a", "b", "constructor");
const plain = fc.constantFrom<Json>(null, true, 1, 1.5, "a");
const type = fc.constantFrom("string", "number", "integer", "boolean", "null", "array", "object");
const small = { maxKeys: 2, noNullPrototype: true };

const { schema, value } = fc.letrec<{ schema: JsonSchema; value: Json }>((tie) => {
  const keywords = {
    type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 4 })),
    default: plain,
    items: tie("schema"),
    properties: fc.dictionary(name, tie("schema"), small),
    required: fc.uniqueArray(name, { maxLength: 1 }),
    additionalProperties: fc.oneof(fc.boolean(), tie("schema")),
  };
  const leaf = fc.record(
    { type, enum: fc.uniqueArray(plain, { minLength: 1 }), default: plain },
    { requiredKeys: [] },
  );
  const lists = fc.array(tie("value"), { maxLength: 2 });
  return {
    schema: fc.oneof({ maxDepth: 2 }, leaf, fc.record(keywords, { requiredKeys: [] })),
    value: fc.oneof({ maxDepth: 2 }, plain, lists, fc.dictionary(name, tie("value"), small)),
  };
});

test("a schema of common keywords gives what the full validator does", () => {
  const agrees = (common: JsonSchema, values: Json[]): void => {
    // A keyword that refuses nothing, and that only the validator reads.
    const [quick, full] = [compileSchema(common), compileSchema({ ...common, minLength: 0 })];
    for (const given of values) expect(quick(given)).toEqual(full(given));
  };
  fc.assert(fc.property(schema, fc.array(value, { minLength: 8 }), agrees), { seed: 1, numRuns: 500 });
});
