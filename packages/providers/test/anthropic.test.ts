import { expect, test } from "vitest";
import { afterTools, ask, closed, QUESTION, served, VERDICT, WEATHER } from "./calls.ts";
import { blockEvents } from "./strict/messages.ts";

const OSLO = { name: "weather", args: { city: "Oslo" } };

function stream(middle: object[], delta: object, usage: object = {}): object[] {
  return [
    { type: "message_start", message: { usage: { input_tokens: 3, output_tokens: 1 } } },
    ...middle,
    { type: "message_delta", delta, usage },
    { type: "message_stop" },
  ];
}

test.each([
  [{ thinking: true }, { thinking: { type: "adaptive" } }],
  [{ thinking: false }, { thinking: { type: "disabled" } }],
  [{ thinking: 1024 }, { thinking: { type: "enabled", budget_tokens: 1024 } }],
  [{ effort: "max", output: VERDICT }, { output_config: { effort: "max", format: { type: "json_schema" } } }],
  [{ maxTokens: 64_000 }, { max_tokens: 64_000 }],
])("sends its settings (%#)", async (settings, expected) => {
  const { provider, sent } = await served("anthropic");
  await ask(provider, settings);
  expect(sent()).toMatchObject(expected);
});

test("keeps disabled tools declared, so that even empty thinking stays valid", async () => {
  const { provider, sent } = await served("anthropic", [
    { reasoning: "", toolCalls: [OSLO] },
    { text: "Sunny." },
  ]);
  const messages = afterTools(await ask(provider, { tools: [WEATHER] }));
  await ask(provider, { disabledTools: [WEATHER], messages });
  expect(sent()).toMatchObject({ tools: [{ name: "weather" }], tool_choice: { type: "none" } });
  expect(sent().messages[1].content).toMatchObject([
    { type: "thinking", thinking: "" },
    { type: "tool_use" },
  ]);
});

test("leaves thinking out once the vendor says that what came before it has changed", async () => {
  const { provider, server, sent } = await served("anthropic", { reasoning: "Hm.", toolCalls: [OSLO] });
  const messages = afterTools(await ask(provider, { tools: [WEATHER] }));
  await ask(provider, { tools: [{ ...WEATHER, description: "Reworded." }], messages });
  expect(server.refusals).toEqual([expect.stringContaining("bound to a different")]);
  expect(sent().messages[1].content).toMatchObject([{ type: "tool_use" }]);
});

test("continues a turn that was paused in the middle of its text", async () => {
  const { provider, sent } = await served("anthropic", { text: "So far, ", stop: "pause_turn" });
  await ask(provider, { messages: [QUESTION, (await ask(provider)).message] });
  expect(sent().messages.at(-1)).toEqual({ role: "assistant", content: [{ type: "text", text: "So far," }] });
});

test("puts a turn's results in one message and marks failures", async () => {
  const { provider, sent } = await served("anthropic");
  await ask(provider, {
    tools: [WEATHER],
    messages: [
      QUESTION,
      {
        role: "assistant",
        content: "",
        toolCalls: [
          { id: "a", ...OSLO },
          { id: "b", ...OSLO },
        ],
      },
      { role: "tool", callId: "a", name: "weather", content: "Sunny" },
      { role: "tool", callId: "b", name: "weather", content: "Rejected", isError: true },
    ],
  });
  expect(sent().messages[2].content).toEqual([
    { type: "tool_result", tool_use_id: "a", content: "Sunny" },
    { type: "tool_result", tool_use_id: "b", content: "Rejected", is_error: true },
  ]);
});

test("sends a paused turn back with redacted and server blocks in their places", async () => {
  const redacted = { type: "redacted_thinking", data: "abc" };
  const search = { type: "server_tool_use", id: "srv_1", name: "web_search" };
  const blocks = [
    ...blockEvents(0, redacted),
    ...blockEvents(1, { type: "text", text: "" }, [{ type: "text_delta", text: "Searching." }]),
    ...blockEvents(2, { ...search, input: {} }, [
      { type: "input_json_delta", partial_json: '{"query":"Oslo"}' },
    ]),
  ];
  const { provider, sent } = await served("anthropic", {
    events: stream(blocks, { stop_reason: "pause_turn" }),
  });
  const paused = await ask(provider);
  expect(paused).toMatchObject({ calls: [], finish: { reason: "pause" } });
  await ask(provider, { messages: [QUESTION, paused.message] });
  expect(sent().messages[1].content).toEqual([
    redacted,
    { type: "text", text: "Searching." },
    { ...search, input: { query: "Oslo" } },
  ]);
});

test("explains an empty refusal, and adds cache reads and writes to the latest counts", async () => {
  const usage = {
    input_tokens: 4,
    cache_creation_input_tokens: 20,
    cache_read_input_tokens: 300,
    output_tokens: 9,
    service_tier: "priority",
  };
  const delta = { stop_reason: "refusal", stop_details: { explanation: "Not this." } };
  const { provider } = await served("anthropic", { events: stream([], delta, usage) });
  expect((await ask(provider)).chunks).toEqual([
    {
      type: "finish",
      reason: "refusal",
      detail: expect.stringContaining("Not this. (anthropic/test-model at "),
      usage: {
        inputTokens: 324,
        cachedTokens: 300,
        cacheWriteTokens: 20,
        serviceTier: "priority",
        outputTokens: 9,
      },
    },
  ]);
});

test("moves a schema whose grammar is too large to the prompt, and only that schema", async () => {
  const http = { status: 400, body: { error: { message: "The compiled grammar is too large" } } };
  const { provider, server } = await served("anthropic", [{ http }, { text: "{}" }]);
  for (const output of [VERDICT, VERDICT, closed({})]) await ask(provider, { output });
  const ways = server.requests.map(({ body }) =>
    Object.keys(body).filter((key) => /system|output_config/.test(key)),
  );
  expect(ways).toEqual([["output_config"], ["system"], ["system"], ["output_config"]]);
});
