import { expect, test } from "vitest";
import { afterTools, ask, QUESTION, served, VERDICT, WEATHER } from "./calls.ts";

const done = (item: object) => ({ type: "response.output_item.done", item });
const COMPLETED = { type: "response.completed", response: { status: "completed" } };
const MESSAGE = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Hi" }] };

test("sends the system prompt and limit in the API's fields, and has nothing stored", async () => {
  const { provider, sent } = await served("openai");
  await ask(provider, { model: "a-reasoning-model", system: "Be brief." });
  expect(sent()).toEqual({
    model: "a-reasoning-model",
    instructions: "Be brief.",
    input: [QUESTION],
    max_output_tokens: 2000,
    store: false,
    service_tier: "default",
    stream: true,
  });
});

test.each([
  [{ effort: "xhigh" }, { effort: "xhigh" }],
  [{ thinking: false }, { effort: "none" }],
  [{ thinking: true }, { effort: "medium", summary: "auto" }],
  [
    { thinking: 2048, effort: "low" },
    { effort: "low", summary: "auto" },
  ],
])("asks for %j as %j", async (settings, reasoning) => {
  const { provider, sent } = await served("openai");
  await ask(provider, settings);
  expect(sent().reasoning).toEqual(reasoning);
});

test("replays a reply's items as they were when done, in order and with their phase", async () => {
  const toolCalls = [{ name: "weather", args: '{ "city":  "Oslo" }' }];
  const { provider, sent } = await served("openai", { reasoning: "Look.", text: "Checking.", toolCalls });
  await ask(provider, { tools: [WEATHER], messages: afterTools(await ask(provider, { tools: [WEATHER] })) });
  expect(sent().input).toMatchObject([
    QUESTION,
    { type: "reasoning", encrypted_content: expect.stringMatching(/^sealed/) },
    { type: "message", phase: "commentary" },
    { type: "function_call", arguments: '{ "city":  "Oslo" }' },
    { type: "function_call_output", output: "Sunny" },
  ]);
});

test("replays a phase that came without reasoning", async () => {
  const item = { ...MESSAGE, id: "msg_1", phase: "final_answer" };
  const { provider, sent } = await served("openai", { events: [done(item), COMPLETED] });
  await ask(provider, { messages: [QUESTION, (await ask(provider)).message, QUESTION] });
  expect(sent().input[1]).toEqual(item);
});

test("leaves out reasoning that the vendor could not read back, unless it stores responses", async () => {
  const items = [
    { type: "reasoning", id: "rs_1", summary: [] },
    { ...MESSAGE, id: "msg_1rs_1" },
  ];
  const { provider, sent } = await served("openai", { events: [...items.map(done), COMPLETED] });
  const messages = [QUESTION, (await ask(provider)).message, QUESTION];
  await ask(provider, { messages });
  expect(sent().input).toEqual([QUESTION, MESSAGE, QUESTION]);
  await ask(provider, { messages, options: { store: true } });
  expect(sent().input).toEqual([QUESTION, ...items, QUESTION]);
});

test("reports a refusal with its words, and no usage that it was not given", async () => {
  const { provider } = await served("openai", {
    events: [{ type: "response.refusal.delta", delta: "I cannot." }, COMPLETED],
  });
  expect((await ask(provider)).chunks).toEqual([
    { type: "finish", reason: "refusal", detail: expect.stringContaining("I cannot.") },
  ]);
});

test.each([
  [{}, undefined],
  [{ options: { service_tier: "flex" } }, "flex"],
])("with %j, the tier that serves a call is %s and not the project's", async (settings, tier) => {
  const { provider } = await served("openai");
  expect((await ask(provider, settings)).finish?.usage?.serviceTier).toBe(tier);
});

test("a model's own address is asked for a tier only if the model is OpenAI's", async () => {
  const { provider, server } = await served("openai");
  const tierOf = async (model: string) =>
    (await ask(provider, { model, baseUrl: `${server.url}/v1` })).finish?.usage?.serviceTier;
  expect([await tierOf("gpt-5"), await tierOf("gpt-oss-20b")]).toEqual([undefined, "priority"]);
});

test("a server that knows no tiers is asked for one only once", async () => {
  const { provider, server } = await served("openai");
  for (const _ of [1, 2]) await ask(provider, { model: "no-tiers" });
  expect(server.requests.map(({ body }) => body.service_tier)).toEqual(["default", undefined, undefined]);
});

test.each([
  ["gpt-4.1", "none", undefined],
  ["o3", "always", { effort: "low" }],
] as const)("thinking: false works on %s", async (model, thinking, reasoning) => {
  const { provider, sent } = await served("openai");
  await ask(provider, { model, facts: { thinking }, thinking: false });
  expect(sent().reasoning).toEqual(reasoning);
});

test("no array goes without items", async () => {
  const { provider, sent } = await served("openai");
  const list = { type: "array" };
  const input = {
    type: "object",
    properties: {
      a: list,
      items: { anyOf: [{ type: ["array", "null"], items: list }] },
      b: { $ref: "#/$defs/b" },
    },
    $defs: { b: { type: "object", additionalProperties: list } },
  };
  await ask(provider, { tools: [{ ...WEATHER, input }], output: input });
  expect(sent().tools[0].parameters.properties.a).toEqual({ type: "array", items: {} });
});

test("adds a model's options without losing the node's schema, tools or stream", async () => {
  const { provider, sent } = await served("openai");
  const options = {
    service_tier: "flex",
    text: { verbosity: "low" },
    tools: [{ type: "web_search" }],
    stream: false,
  };
  await ask(provider, { output: VERDICT, tools: [WEATHER], options });
  expect(sent()).toMatchObject({
    service_tier: "flex",
    text: { verbosity: "low", format: { strict: true } },
    tools: [{ name: "weather" }, { type: "web_search" }],
    stream: true,
  });
});
