import { type JsonSchema, toJson } from "@graph/spec/json";
import { compileSchema, parseFields } from "@graph/spec/plan";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { graph, problemsOf } from "./checking.ts";

const STRING = { type: "string" };
const closed = (properties: object, required = Object.keys(properties)): object => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
const schemaOf = (fields: string): JsonSchema =>
  parseFields(parse(fields), (_, message) => expect.fail(message));

test.each([
  ["integer", { type: "integer" }],
  ["any", {}],
  ["object", { type: "object" }],
  ["low | high", { type: "string", enum: ["low", "high"] }],
  ["[[string]]", { type: "array", items: { type: "array", items: STRING } }],
  [
    "[{ file: string, line?: string }]",
    { type: "array", items: closed({ file: STRING, line: STRING }, ["file"]) },
  ],
  ["[{ type: string, name: string }]", { type: "array", items: closed({ type: STRING, name: STRING }) }],
  ["{ type: integer, minimum: 1, description: Size }", { type: "integer", minimum: 1, description: "Size" }],
  ["{ type: { city: string } }", closed({ city: STRING })],
  ["{ title: string, description: string }", closed({ title: STRING, description: STRING })],
  ["{ type: [string, null] }", { type: ["string", "null"] }],
  ["{ enum: [1, 2] }", { enum: [1, 2] }],
])("the type %s", (type, expected) => {
  expect(schemaOf(`a: ${type}`)).toEqual(closed({ a: expected }));
});

test.each([
  ["strng", "type-mismatch strng → string"],
  ["string?", "type-mismatch string?"],
  ["'string[]'", "type-mismatch 'string[]'"],
  ["[low, high]", "type-mismatch [low, high]"],
  ["low|", "type-mismatch low|"],
  ["{ type: integer, minimun: 1 }", "unknown-key minimun → minimum"],
  ["{ type: integer, minimum: one }", "type-mismatch one"],
  ["{ type: integer, default: 1.5 }", "type-mismatch 1.5"],
  ["{ type: string, pattern: '(' }", "type-mismatch '('"],
])("%s is refused", async (type, expected) => {
  expect(await problemsOf(graph("a: { type: code }", `input:\n  a: ${type}`))).toEqual([expected]);
});

test("a value gets its defaults, and loses a null for an optional field", () => {
  const conform = compileSchema(schemaOf("{ a?: string, rows: [{ n: { type: integer, default: 5 } }] }"));
  expect(conform({ a: null, rows: [{}, { n: 1 }] })).toEqual({
    value: { rows: [{ n: 5 }, { n: 1 }] },
    problems: [],
  });
});

test("each way in which a value misses its fields gets a sentence", () => {
  const conform = compileSchema(
    schemaOf("{ constructor: string, level: low|high, rows: [{ n: integer }], title?: string }"),
  );
  expect(conform({ level: "mid", rows: [{ n: 1.5 }], titel: "x" }).problems).toEqual([
    '"constructor" is missing.',
    '"level" must be one of low, high, but is the text "mid".',
    '"rows.0.n" must be of type integer, but is the number 1.5.',
    '"titel" is not a known field. Did you mean "title"?',
  ]);
});

test("toJson gives a frozen copy, as JSON would", () => {
  const given = {
    at: new Date(0),
    gone: undefined,
    list: [undefined, -0],
    ...JSON.parse('{"__proto__": 1}'),
  };
  const copy = toJson(given, "It");
  expect(JSON.stringify(copy)).toBe(JSON.stringify(given));
  expect([Object.isFrozen(copy), Object.isFrozen(given)]).toEqual([true, false]);
});

const circular: unknown[] = [];
circular.push(circular);

test.each([
  [{ a: [Number.NaN] }, "NaN at a.0"],
  [{ a: new Map() }, "an object of class Map at a"],
  [{ a: 1n }, "a bigint at a"],
  [() => 1, "a function"],
  [circular, "a circular reference"],
])("toJson refuses what JSON would lose: %#", (value, words) => {
  expect(() => toJson(value, "It")).toThrow(`It has ${words}`);
});
