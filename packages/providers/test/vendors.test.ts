import { openaiCompatible } from "@graph/providers";
import { type JsonSchema, type Message, type ModelRequest, run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import {
  afterTools,
  ask,
  failure,
  type ProviderName,
  providerAt,
  QUESTION,
  served,
  VENDORS,
  VERDICT,
  WEATHER,
} from "./calls.ts";
import type { Wire } from "./strict/protocol.ts";
import { strictServer } from "./strict/server.ts";

const OSLO = { name: "weather", args: { city: "Oslo" } };
const LIMA = { name: "weather", args: { city: "Lima" } };
const IMAGE = { mediaType: "image/png", data: "aW1hZ2U=" };
const LOOP = [
  { reasoning: "Look both up.", text: "One moment.", toolCalls: [OSLO, LIMA] },
  { toolCalls: [OSLO] },
  { reasoning: "That will do.", text: '{"score":8}' },
].map((reply) => ({ ...reply, usage: { input: 100, cached: 40, output: 30 } }));

const SUBJECTS: [ProviderName, string][] = [
  ...[...VENDORS, "groq" as const, "ollama" as const].map((name): [ProviderName, string] => [
    name,
    "test-model",
  ]),
  ...["anthropic/claude", "google/gemini", "mistralai/small"].map((model): [ProviderName, string] => [
    "openrouter",
    model,
  ]),
];

const AWKWARD_SCHEMA: JsonSchema = {
  $schema: "http://json-schema.org/draft-07/schema#",
  type: "object",
  additionalProperties: false,
  $defs: {
    tree: { type: "object", properties: { below: { type: "array", items: { $ref: "#/$defs/tree" } } } },
  },
  required: ["kind", "undeclared"],
  properties: {
    kind: { const: "file" },
    list: { type: "array" },
    pair: { type: "array", items: [{ type: "string" }, { type: "integer" }] },
    maybe: { type: ["string", "null"], format: "uri" },
    either: {
      description: "One or the other.",
      oneOf: [{ type: "string" }, { type: "integer", exclusiveMinimum: 0 }, { type: "null" }],
    },
    level: { enum: [1, 2] },
    blank: { enum: ["", "x"] },
    tree: { $ref: "#/$defs/tree" },
    both: { allOf: [{ $ref: "#/$defs/tree" }, { properties: { name: { type: "string" } } }] },
    open: { type: "object", properties: {}, additionalProperties: { type: "string" } },
    nothing: { type: "null" },
    anything: {},
  },
};

/** Another vendor's turns, with all that a history may hold. */
const AWKWARD_HISTORY: Message[] = [
  { role: "assistant", content: "", toolCalls: [{ id: "functions.weather:0", ...OSLO }] },
  { role: "tool", callId: "functions.weather:0", name: "weather", content: "" },
  { role: "user", content: "Be brief.", isSystem: true },
  { role: "user", content: " " },
  { role: "assistant", content: "" },
  { role: "assistant", content: "\n", toolCalls: [{ id: "call_0", name: "web.search", args: "{oops" }] },
  { role: "tool", callId: "call_0", name: "web.search", content: "Half of \ud83d", attachments: [IMAGE] },
  {
    role: "assistant",
    content: "Again.",
    toolCalls: [
      { id: "call_0", ...OSLO },
      { id: "x".repeat(70), ...LIMA },
    ],
  },
  { role: "tool", callId: "call_0", name: "weather", content: "Sunny" },
  { role: "tool", callId: "x".repeat(70), name: "weather", content: "Rain" },
];

describe.each(SUBJECTS)("%s, with %s,", (name, model) => {
  test.each(["fail", "answer"])(
    "runs a tool loop and counts all that is billed (on_max_turns: %s)",
    async (on_max_turns) => {
      const { provider, server } = await served(name, LOOP);
      const agent = {
        type: "agent",
        model: `${name}/${model}`,
        prompt: "Rate it.",
        system: "Be fair.",
        thinking: true,
      };
      const graph = {
        graph: 1,
        nodes: {
          a: { ...agent, tools: ["weather"], output: { score: "integer" }, max_turns: 3, on_max_turns },
        },
      };
      const result = await run(graph, "", {
        providers: [provider],
        tools: [{ ...WEATHER, run: () => "Sunny" }],
      });
      expect([result.error, server.refusals]).toEqual([undefined, []]);
      expect(result).toMatchObject({
        output: { score: 8 },
        usage: { inputTokens: 300, outputTokens: 90 },
      });
    },
  );

  test.each<[string, Message[]]>([
    ["a tool's result", AWKWARD_HISTORY],
    ["a reply", [...AWKWARD_HISTORY, { role: "assistant", content: "Sunny." }]],
  ])("takes another vendor's history that ends in %s", async (_, messages) => {
    const { provider, server } = await served(name);
    const tools = [
      WEATHER,
      { name: "odd", description: "Odd.", input: AWKWARD_SCHEMA },
      { name: "now", description: "Now.", input: {} },
    ];
    await ask(provider, { model, system: "Be fair.", tools, messages }).catch(() => {});
    expect([server.requests.length, server.refusals]).toEqual([1, []]);
  });

  test("gets an answer's format at the first try", async () => {
    const { provider, server, sent } = await served(name);
    await ask(provider, {
      model,
      output: { ...VERDICT, properties: { score: {}, list: { type: "array" } } },
    });
    expect([server.requests.length, sent().response_format?.type]).toEqual([
      1,
      name === "groq" ? undefined : expect.stringMatching(/^json_/),
    ]);
  });
});

test.each([
  ["/mistral/v1", "stream_options: false"],
  ["/azure/openai/v1", "max_tokens_field: max_completion_tokens"],
])("a refusal of openai-compatible at %s names the quirk %s", async (path, quirk) => {
  const provider = openaiCompatible({ baseUrl: (await strictServer()).url + path });
  expect((await failure(ask(provider))).message).toContain(`quirks: { ${quirk} }`);
});

test("a tool's image that the server refuses becomes a note", async () => {
  const { provider, sent } = await served("openai-compatible", [
    { http: { status: 400, body: { error: { message: "This model takes no image input" } } } },
    { text: "Done." },
  ]);
  expect((await ask(provider, { messages: [QUESTION, ...AWKWARD_HISTORY.slice(5, 7)] })).text).toBe("Done.");
  expect(sent().messages.at(-1)).toMatchObject({
    role: "tool",
    content: expect.stringContaining("is left out"),
  });
});

describe("what goes back", () => {
  const reply = (body: Wire): Wire => body.messages[1];

  test.each<[ProviderName, object]>([
    [
      "google",
      { tool_calls: [{ extra_content: { google: { thought_signature: btoa("signed weather") } } }, {}] },
    ],
    ["deepseek", { reasoning_content: "Look both up." }],
    ["xai", { reasoning_content: "Look both up." }],
    [
      "openrouter",
      { reasoning_details: [{ text: "Look both up.", signature: btoa("signed Look both up.") }] },
    ],
    [
      "mistral",
      { content: [{ type: "thinking", thinking: [{ text: "Look both up." }] }, { text: "One moment." }] },
    ],
  ])("to %s, unless it is told to get no reasoning", async (name, expected) => {
    const { provider, sent } = await served(name, LOOP);
    const messages = afterTools(await ask(provider, { tools: [WEATHER] }));
    await ask(provider, { tools: [WEATHER], messages });
    expect(reply(sent())).toMatchObject(expected);
    await ask(provider, { messages, quirks: { returnReasoning: false } });
    expect(JSON.stringify(sent())).not.toContain("Look both up.");
  });

  test.each([
    ["/deepseek", LOOP[2], { reasoning_content: "That will do." }],
    ["/deepseek", LOOP[1], { reasoning_content: "" }],
    ["/v1beta/openai", LOOP[1], { tool_calls: [{ extra_content: {} }] }],
  ])(
    "through openai-compatible at %s, which also mends another model's turn",
    async (path, first, expected) => {
      const server = await strictServer([first ?? {}, { text: "Done." }]);
      const provider = openaiCompatible({ baseUrl: server.url + path, quirks: { toolSchemas: "openapi" } });
      const answer = await ask(provider, { tools: [WEATHER] });
      const foreign: Message[] = [
        { role: "assistant", content: "", toolCalls: [{ id: "a", ...LIMA }] },
        { role: "tool", callId: "a", name: "weather", content: "Rain" },
      ];
      await ask(provider, { tools: [WEATHER], messages: [...afterTools(answer), QUESTION, ...foreign] });
      expect(reply(server.requests[1]?.body)).toMatchObject(expected);
    },
  );

  test("is nothing of another API's block, which an alias may have stored", async () => {
    const { provider, sent } = await served("mistral");
    const parts = [
      { type: "opaque", data: { type: "thinking", thinking: "Hmm.", signature: "c2ln" } },
    ] as const;
    await ask(provider, { messages: [QUESTION, { role: "assistant", content: "Hi.", parts }, QUESTION] });
    expect(reply(sent())).toEqual({ role: "assistant", content: "Hi." });
  });
});

test("a longer conversation starts with the same messages, so that a prompt cache holds", async () => {
  const { provider, server } = await served("mistral");
  for (const length of [2, 10]) await ask(provider, { messages: AWKWARD_HISTORY.slice(0, length) });
  const [shorter, longer] = server.requests.map(({ body }) => body.messages);
  expect(longer.slice(0, shorter.length)).toEqual(shorter);
});

test("Gemini is told in words what its schemas cannot say", async () => {
  const { provider, sent } = await served("google");
  await ask(provider, { tools: [{ ...WEATHER, input: AWKWARD_SCHEMA }] });
  expect(sent().tools[0].function.parameters).toMatchObject({
    required: ["kind"],
    properties: {
      kind: { type: "string", enum: ["file"] },
      maybe: { type: "string", nullable: true, description: 'Also: {"format":"uri"}' },
      level: { type: "number", description: 'Also: {"enum":[1,2]}' },
      either: { anyOf: [{ description: "One or the other." }, { type: "integer", nullable: true }] },
      tree: { properties: { below: { items: { type: "object" } } } },
      both: { properties: { below: { type: "array" }, name: { type: "string" } } },
    },
  });
});

test("references that double at each level do not make Gemini's schema huge", async () => {
  const { provider, sent } = await served("google");
  const pair = (level: number): JsonSchema => ({
    properties: { a: { $ref: `#/$defs/${level}` }, b: { $ref: `#/$defs/${level}` } },
  });
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, level) => [level, pair(level + 1)]));
  await ask(provider, { tools: [{ ...WEATHER, input: { ...pair(0), $defs } }] });
  expect(JSON.stringify(sent()).length).toBeLessThan(30_000);
});

test.each<[ProviderName, Partial<ModelRequest>, object]>([
  ["google", { thinking: true }, { reasoning_effort: "medium" }],
  [
    "google",
    { thinking: 2048 },
    { extra_body: { google: { thinking_config: { thinking_budget: 2048, include_thoughts: true } } } },
  ],
  ["google", { thinking: 2048, effort: "low" }, { reasoning_effort: "low" }],
  ["google", { thinking: false, facts: { thinking: "always" } }, { reasoning_effort: "low" }],
  ["openrouter", { thinking: 2048 }, { reasoning: { max_tokens: 2048 } }],
  ["openrouter", { thinking: false }, { reasoning: { enabled: false } }],
  ["openrouter", { effort: "high" }, { reasoning: { effort: "high" } }],
  ["deepseek", { thinking: false }, { thinking: { type: "disabled" } }],
  ["deepseek", { thinking: true, effort: "max" }, { thinking: { type: "enabled" }, reasoning_effort: "max" }],
  ["mistral", { thinking: true }, { reasoning_effort: "high" }],
  ["mistral", { thinking: true, model: "magistral-small" }, {}],
  ["xai", { thinking: false, facts: { thinking: "always" } }, {}],
  ["azure", { thinking: false, facts: { thinking: "none" } }, {}],
  ["azure", { thinking: true, effort: "low", facts: { thinking: "none" } }, {}],
  ["deepseek", { thinking: true, facts: { thinking: "none" } }, { thinking: { type: "enabled" } }],
  ["azure", { thinking: true, effort: "low", quirks: { thinkingField: "none" } }, {}],
])("%s gets %j as %j", async (name, settings, expected) => {
  const { provider, sent } = await served(name);
  await ask(provider, settings);
  const fields = Object.entries(sent()).filter(([field]) => /reasoning|thinking|extra_body/.test(field));
  expect(Object.fromEntries(fields)).toEqual(expected);
});

test("Gemini's summary of its thoughts is reasoning", async () => {
  const { provider } = await served("google", { reasoning: "Weigh it.", text: "Sunny." });
  expect(await ask(provider, { thinking: 2048 })).toMatchObject({ reasoning: "Weigh it.", text: "Sunny." });
});

test.each<[ProviderName, string]>([
  ["google", "image_url"],
  ["mistral", "document_url"],
  ["openrouter", "file"],
])("%s gets a PDF as %s", async (name, type) => {
  const { provider, sent } = await served(name);
  await ask(provider, {
    messages: [{ role: "user", content: "", attachments: [{ mediaType: "application/pdf", data: "cGRm" }] }],
  });
  expect(sent().messages[0].content).toMatchObject([{ type }]);
  expect(JSON.stringify(sent())).toContain("data:application/pdf;base64,cGRm");
});

test.each([
  ["anthropic/claude", true, 10],
  ["anthropic/claude", undefined, undefined],
  ["openai/gpt", true, undefined],
] as const)(
  "OpenRouter's %s, with cache %s, writes %s tokens to the cache",
  async (model, cache, written) => {
    const { provider } = await served("openrouter");
    expect((await ask(provider, { model, cache, system: "Be fair." })).finish?.usage?.cacheWriteTokens).toBe(
      written,
    );
  },
);

test.each<[ProviderName, ModelRequest["quirks"], string]>([
  ["google", { thoughtSignatures: false }, "missing a thought_signature"],
  ["google", { toolSchemas: "json-schema" }, "additionalProperties"],
  ["google", { strictTurns: false }, "must come after a user turn"],
  ["deepseek", { returnReasoning: true }, "must be passed back"],
  ["mistral", { callIds: "any" }, "length of 9"],
  ["mistral", { strictTurns: false }, "Unexpected role"],
  ["mistral", { streamOptions: true }, "stream_options"],
  ["xai", { maxTokensField: "max_tokens" }, "max_tokens"],
  ["azure", { callIds: "any" }, "too long"],
])("%s refuses a request under %j, and the error says why", async (name, quirks, reason) => {
  const { url } = await strictServer();
  const error = await failure(
    ask(providerAt(name, url), { tools: [WEATHER], messages: AWKWARD_HISTORY, quirks }),
  );
  expect(error).toMatchObject({ code: "bad-request", message: expect.stringContaining(reason) });
});
