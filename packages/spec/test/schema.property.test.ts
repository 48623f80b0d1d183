import { Validator } from "@cfworker/json-schema";
import type { Json, JsonSchema } from "@graph/spec/json";
import { compileSchema } from "@graph/spec/plan";
import fc from "fast-check";
import { expect, test } from "vitest";

const name = fc.constantFrom("a", "b", "constructor");
const plain = fc.constantFrom<Json>(null, true, 0, 1, 0.3, 1.5, 2, "", "a", "ab", "😀", "2020-02-30");
const type = fc.constantFrom("string", "number", "integer", "boolean", "null", "array", "object");
const count = fc.nat(2);
const limit = fc.constantFrom(0, 1, 1.5);
const names = fc.uniqueArray(name, { maxLength: 2 });
const byName = <T>(each: fc.Arbitrary<T>, key: fc.Arbitrary<string> = name) =>
  fc.dictionary(key, each, { maxKeys: 2, noNullPrototype: true });
/** A few keywords at a time, since a schema with all of them refuses everything. */
const someOf = (keywords: Record<string, fc.Arbitrary<unknown>>) =>
  fc
    .subarray(Object.entries(keywords), { minLength: 1, maxLength: 3 })
    .chain((chosen) => fc.record(Object.fromEntries(chosen), { noNullPrototype: true }));

const { schema, value } = fc.letrec<{ schema: JsonSchema; value: Json }>((tie) => {
  const inner = fc.oneof({ weight: 1, arbitrary: fc.boolean() }, { weight: 5, arbitrary: tie("schema") });
  const several = fc.array(inner, { minLength: 1, maxLength: 2 });
  const pattern = fc.constantFrom("^a", "b$", "^.$");
  const leaves = {
    type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 4 })),
    enum: fc.array(tie("value"), { minLength: 1, maxLength: 3 }),
    const: tie("value"),
    multipleOf: fc.constantFrom(0.1, 0.5, 2),
    format: fc.constantFrom("date", "unknown"),
    uniqueItems: fc.boolean(),
    required: names,
    dependentRequired: byName(names),
    pattern,
    ...Object.fromEntries(
      ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"].map((key) => [key, limit]),
    ),
    ...Object.fromEntries(
      ["Length", "Items", "Properties"].flatMap((unit) =>
        [`min${unit}`, `max${unit}`].map((key) => [key, count]),
      ),
    ),
  };
  const single = "not items contains additionalProperties propertyNames";
  const nested = {
    ...Object.fromEntries(single.split(" ").map((key) => [key, inner])),
    ...Object.fromEntries(["anyOf", "oneOf", "allOf", "prefixItems"].map((key) => [key, several])),
    properties: byName(inner),
    patternProperties: byName(inner, pattern),
    dependentSchemas: byName(inner),
  };
  const branches = fc.record(Object.fromEntries(["if", "then", "else"].map((key) => [key, inner])));
  const lists = fc.array(tie("value"), { maxLength: 3 });
  return {
    schema: fc.oneof(
      { maxDepth: 3 },
      someOf(leaves),
      someOf(nested),
      someOf({ ...leaves, ...nested }),
      branches,
    ),
    value: fc.oneof({ maxDepth: 2 }, plain, lists, byName(tie("value"))),
  };
});

// At the root alone: the other validator lets a nested one see what its neighbours have evaluated.
const unevaluated = fc.constantFrom({}, {}, { unevaluatedItems: false, unevaluatedProperties: false });

test("a value fits a schema exactly when another validator says so", () => {
  const agrees = (target: JsonSchema, rest: object, values: Json[]): void => {
    // Behind a reference, so that no null is dropped before the check.
    const root = { $ref: "#/$defs/target", $defs: { target }, ...rest };
    const [ours, theirs] = [compileSchema(root), new Validator(JSON.parse(JSON.stringify(root)), "2020-12")];
    for (const given of values) expect(ours(given).problems.length === 0).toBe(theirs.validate(given).valid);
  };
  fc.assert(fc.property(schema, unevaluated, fc.array(value, { minLength: 8, maxLength: 8 }), agrees), {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RANDOM_GRAPHS ?? 500),
  });
});

test.each<[JsonSchema, Json, string]>([
  [{ properties: { n: { minimum: 5 } } }, { n: 3 }, '"n" must be at least 5, but is 3.'],
  [{ minimum: 5, exclusiveMinimum: true }, 5, "The value must be more than 5, but is 5."],
  [{ maxLength: 1 }, "😀😀", "The value must have at most 1 character, but has 2."],
  [{ items: [{ const: "a" }] }, ["b"], '"0" must be a, but is the text "b".'],
  [{ items: [true], additionalItems: false }, [1, 2], '"1" is not allowed.'],
  [{ dependencies: { a: ["b"] } }, { a: 1 }, '"b" is missing, and "a" needs it.'],
  [{ oneOf: [{}, {}] }, 1, "The value must fit exactly one of its alternatives, but fits 2."],
  [
    { anyOf: [{ required: ["a"] }, { required: ["b"] }] },
    {},
    'The value fits none of its alternatives. "a" is missing. "b" is missing.',
  ],
  [
    { properties: { n: { type: "integer" }, next: { $ref: "#" } } },
    { next: { next: { n: "1" } } },
    '"next.next.n" must be of type integer, but is the text "1".',
  ],
  [
    { allOf: [{ properties: { a: true } }, { unevaluatedProperties: false }] } as never,
    { a: 1 },
    '"a" is not a known field.',
  ],
  [{ contains: { type: "string" }, minContains: 0, maxContains: 1 }, [], ""],
  [{ properties: { a: { type: "string", required: true, minLength: null } } } as never, { a: "" }, ""],
  [
    {
      $id: "https://example.com/strict",
      $recursiveAnchor: true,
      $ref: "tree",
      required: ["name"],
      $defs: { tree: { $id: "tree", $recursiveAnchor: true, properties: { child: { $recursiveRef: "#" } } } },
    } as never,
    { name: "a", child: {} },
    '"child.name" is missing.',
  ],
])("%j says of %j: %s", (given, instance, message) => {
  expect(compileSchema(given)(instance).problems.join(" ")).toBe(message);
});

test("the parts of a value that need no default are shared with the result", () => {
  const rows = Object.freeze([Object.freeze({ n: 1 })]);
  const row = { properties: { n: { default: 0 } } };
  const { value: completed } = compileSchema({ properties: { rows: { items: row }, page: { default: 1 } } })({
    rows,
  });
  expect(completed).toEqual({ rows, page: 1 });
  expect(Object(completed).rows).toBe(rows);
});
