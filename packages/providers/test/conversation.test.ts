import type { Message } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { afterTools, ask, failure, PROTOCOLS, QUESTION, served, WEATHER } from "./calls.ts";

const OSLO = { name: "weather", args: { city: "Oslo" } };

describe.each(PROTOCOLS)("%s", (name) => {
  test("ends in one finish, with cached tokens counted in the input", async () => {
    const { provider } = await served(name, { text: "Sunny.", usage: { input: 100, cached: 60, output: 7 } });
    expect((await ask(provider)).chunks).toEqual([
      { type: "text", text: "Sun" },
      { type: "text", text: "ny." },
      { type: "finish", reason: "stop", usage: { inputTokens: 100, cachedTokens: 60, outputTokens: 7 } },
    ]);
  });

  test("sends no sampling or thinking setting unless asked", async () => {
    const { provider, sent } = await served(name);
    await ask(provider);
    expect(Object.keys(sent()).join()).not.toMatch(/temperature|top_p|thinking|reasoning|tool|template/);
    await ask(provider, { temperature: 0 });
    expect(sent().temperature).toBe(0);
  });

  test("carries reasoning and parallel calls through a tool loop", async () => {
    const toolCalls = [OSLO, { name: "weather", args: { city: "Lima" } }];
    const { provider, sent } = await served(name, [
      { reasoning: "Look it up.", text: "One moment.", toolCalls },
      { text: "Sunny." },
    ]);
    const settings = { system: "Be brief.", tools: [WEATHER], thinking: true };
    const first = await ask(provider, settings);
    expect(first).toMatchObject({
      reasoning: "Look it up.",
      calls: toolCalls,
      finish: { reason: "tool_calls" },
    });
    expect((await ask(provider, { ...settings, messages: afterTools(first) })).text).toBe("Sunny.");
    expect(
      JSON.stringify(sent())
        .match(/Be brief|Look it up|One moment|Oslo|Lima/g)
        ?.sort(),
    ).toEqual(["Be brief", "Lima", "Look it up", "One moment", "Oslo"]);
  });

  test.each([
    ['{"city": Oslo', '{"city": Oslo'],
    ["[1]", "[1]"],
    ["", {}],
  ])("hands on the arguments %j and can go on after them", async (text, args) => {
    const { provider } = await served(name, [
      { toolCalls: [{ name: "weather", args: text }] },
      { text: "Sorry." },
    ]);
    const first = await ask(provider, { tools: [WEATHER] });
    expect(first.calls).toEqual([{ id: expect.any(String), name: "weather", args }]);
    expect((await ask(provider, { tools: [WEATHER], messages: afterTools(first) })).text).toBe("Sorry.");
  });

  test("sends a history of blank turns and foreign ids in a form that is accepted", async () => {
    const { provider } = await served(name);
    const ids = ["functions.weather:0", "functions:weather.0"];
    const messages: Message[] = [
      { role: "assistant", content: "" },
      { role: "user", content: "" },
      { role: "assistant", content: "\n", toolCalls: ids.map((id) => ({ id, ...OSLO })) },
      ...ids.map(
        (callId): Message => ({ role: "tool", callId, name: "weather", content: "", isError: true }),
      ),
      { role: "user", content: " " },
    ];
    expect((await ask(provider, { system: "", tools: [WEATHER], messages })).text).toBe("Hello.");
  });

  test("can go on after a reply that was nothing but reasoning", async () => {
    const { provider } = await served(name, [{ reasoning: "Hmm." }, { text: "Sunny." }]);
    const { message } = await ask(provider);
    expect((await ask(provider, { messages: [QUESTION, message, QUESTION] })).text).toBe("Sunny.");
  });

  test.each<[string, Message[]]>([
    [
      "a call without its result",
      [{ role: "assistant", content: "", toolCalls: [{ id: "a", ...OSLO }] }, QUESTION],
    ],
    ["a result without its call", [{ role: "tool", callId: "a", name: "weather", content: "Sunny" }]],
  ])("is refused %s", async (_, rest) => {
    const { provider, server } = await served(name);
    const error = await failure(ask(provider, { tools: [WEATHER], messages: [QUESTION, ...rest] }));
    expect(error.code).toBe("bad-request");
    expect(server.refusals).toEqual([expect.stringMatching(/^No (result|tool call) found/)]);
  });
});

test.each([
  ["openai", "max_output_tokens", "length"],
  ["openai", "content_filter", "refusal"],
  ["openai", "something_new", "error"],
  ["anthropic", "max_tokens", "length"],
  ["anthropic", "pause_turn", "pause"],
  ["anthropic", "refusal", "refusal"],
  ["anthropic", "schema_enforcement_failed", "error"],
  ["anthropic", "stop_sequence", "stop"],
  ["anthropic", "something_new", "stop"],
  ["openai-compatible", "length", "length"],
  ["openai-compatible", "content_filter", "refusal"],
  ["openai-compatible", "abort", "error"],
  ["openai-compatible", "eos", "stop"],
  ["openai-compatible", "tool_calls", "stop"],
] as const)("%s reads the stop reason %s as %s", async (name, stop, reason) => {
  const { provider } = await served(name, { text: "Some", stop });
  expect((await ask(provider)).finish).toMatchObject({ reason, usage: { outputTokens: 5 } });
});

test.each(["openai", "openai-compatible"] as const)("%s leaves disabled tools out", async (name) => {
  const { provider, sent } = await served(name);
  await ask(provider, { disabledTools: [WEATHER] });
  expect(sent()).not.toHaveProperty("tools");
});
