import type { JsonSchema } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { ask, closed, PROTOCOLS, served, VERDICT, WEATHER } from "./calls.ts";

const STRING = { type: "string" };

const NOT_STRICT: [string, JsonSchema][] = [
  ["an open object", closed({ data: { type: "object" } })],
  ["a map", closed({ data: { type: "object", additionalProperties: STRING } })],
  ["a field of any type", closed({ data: {} })],
  ["a list of anything", closed({ data: { type: "array" } })],
  ["an intersection", closed({ data: { allOf: [STRING] } })],
  ["a tuple", closed({ data: { type: "array", items: STRING, prefixItems: [{ type: "number" }] } })],
  ["an outside reference", closed({ data: { $ref: "other.json" } })],
  [
    "recursion",
    {
      ...closed({ tree: { $ref: "#/$defs/tree" } }),
      $defs: { tree: { type: "array", items: { $ref: "#/$defs/tree" } } },
    },
  ],
  ["a union at the root", { type: "object", anyOf: [closed({ a: STRING }), closed({ b: STRING })] }],
  ["too many choices", closed({ data: { enum: Array.from({ length: 1001 }, (_, index) => `c${index}`) } })],
];

describe.each(NOT_STRICT)("a schema with %s", (_, schema) => {
  test("goes to OpenAI without strict mode", async () => {
    const { provider, sent } = await served("openai");
    await ask(provider, { output: schema, tools: [{ ...WEATHER, input: schema }] });
    expect(sent().text.format).toMatchObject({
      strict: false,
      schema: { properties: schema.properties ?? {} },
    });
    expect(sent().tools[0].strict).toBe(false);
  });

  test("goes to Anthropic in the system prompt", async () => {
    const { provider, sent, server } = await served("anthropic");
    await ask(provider, { system: "Be brief.", output: schema, tools: [{ ...WEATHER, input: schema }] });
    expect(server.requests).toHaveLength(1);
    expect(sent()).not.toHaveProperty("output_config");
    expect(sent().system).toMatch(/^Be brief\./);
    expect(sent().system).toContain(JSON.stringify(schema));
  });
});

test("OpenAI: optional becomes nullable, at any depth, and bounds stay", async () => {
  const { provider, sent } = await served("openai");
  await ask(provider, { output: closed({ verdicts: { type: "array", items: VERDICT } }), tools: [WEATHER] });
  const verdict = closed({
    score: { type: "integer", minimum: 1, maximum: 10 },
    notes: { anyOf: [STRING, { type: "null" }] },
  });
  const schema = closed({ verdicts: { type: "array", items: verdict } });
  expect(sent().text.format).toEqual({ type: "json_schema", name: "answer", strict: true, schema });
  expect(sent().tools[0]).toMatchObject({ strict: true, parameters: { required: ["city", "days"] } });
});

test("OpenAI: an optional field inside a union is not made nullable", async () => {
  const { provider, sent } = await served("openai");
  const output = closed({ result: { anyOf: [VERDICT, STRING] } });
  await ask(provider, { output });
  expect(sent().text.format).toMatchObject({ strict: false, schema: output });
});

test("Anthropic: optional stays optional, and bounds are put in words", async () => {
  const { provider, sent } = await served("anthropic");
  await ask(provider, { output: VERDICT });
  const score = { type: "integer", description: 'Also: {"minimum":1,"maximum":10}' };
  expect(sent().output_config.format.schema).toEqual(closed({ score, notes: STRING }, ["score"]));
  expect(sent()).not.toHaveProperty("system");
});

test.each(["openai", "anthropic"] as const)(
  "%s: references, oneOf and bare enums become strict",
  async (name) => {
    const { provider, sent } = await served(name);
    const output = {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      $defs: { level: { enum: ["low", "high"] } },
      ...closed({
        level: { $ref: "#/$defs/level", description: "How bad", default: "low" },
        // Named like keywords, which they are not.
        not: { oneOf: [STRING, { const: 0 }] },
        title: { type: "array", items: { type: "string", format: "date" }, minItems: 1, uniqueItems: true },
      }),
    };
    await ask(provider, { output });
    expect((sent().text ?? sent().output_config).format.schema).toEqual(
      closed({
        level: { type: "string", enum: ["low", "high"], description: 'How bad\nAlso: {"default":"low"}' },
        not: { anyOf: [STRING, { type: "number", const: 0 }] },
        title: {
          type: "array",
          items: { type: "string", format: "date" },
          minItems: 1,
          description: 'Also: {"uniqueItems":true}',
        },
      }),
    );
  },
);

test.each(PROTOCOLS)("%s can offer a tool whose schema is empty", async (name) => {
  const { provider } = await served(name);
  expect((await ask(provider, { tools: [{ ...WEATHER, input: {} }] })).text).toBe("Hello.");
});
