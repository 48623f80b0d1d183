import { openaiCompatible } from "@graph/providers";
import { describe, expect, test } from "vitest";
import { afterTools, ask, failure, served, VERDICT, WEATHER } from "./calls.ts";
import { chatChunk } from "./strict/chat.ts";
import { type StrictServer, strictServer } from "./strict/server.ts";

const formats = ({ requests }: StrictServer) => requests.map(({ body }) => "response_format" in body);

describe("structured output", () => {
  test("is asked for in the format and in the prompt", async () => {
    const { provider, sent } = await served("openai-compatible");
    await ask(provider, { output: VERDICT });
    expect(sent().response_format.json_schema.schema).toEqual(VERDICT);
    expect(sent().messages[0]).toEqual({
      role: "system",
      content: expect.stringContaining(JSON.stringify(VERDICT)),
    });
  });

  test.each(["ignores-tools", "no-format"])(
    "does not keep a tool from running on a server that is %s",
    async (model) => {
      const call = { name: "weather", args: { city: "Oslo" } };
      const { provider, server } = await served("openai-compatible", [
        { toolCalls: [call] },
        { text: '{"score":8}' },
      ]);
      const settings = { model, tools: [WEATHER], output: VERDICT };
      const first = await ask(provider, settings);
      expect(first.calls).toMatchObject([call]);
      expect((await ask(provider, { ...settings, messages: afterTools(first) })).text).toBe('{"score":8}');
      expect(formats(server)).toEqual([false, false]);
    },
  );

  test("drops a refused format, and remembers that for the one server and model", async () => {
    const { provider, server } = await served("openai-compatible");
    for (const model of ["no-format", "no-format", "other"]) await ask(provider, { model, output: VERDICT });
    expect(formats(server)).toEqual([true, false, false, true]);
    const other = await strictServer();
    await ask(provider, { model: "no-format", output: VERDICT, baseUrl: `${other.url}/v1` });
    expect(formats(other)).toEqual([true, false]);
  });

  test.each([
    [400, "Too hot", [true, false, true]],
    [500, "Failed to parse grammar", [true, false, true]],
    [500, "Out of memory", [true, true]],
    [429, "Slow down", [true, true]],
  ])("learns nothing from a lasting %i (%s)", async (status, error, expected) => {
    const failing = expected.slice(1).map(() => ({ http: { status, body: { error } } }));
    const { provider, server } = await served("openai-compatible", [...failing, { text: "{}" }]);
    expect((await failure(ask(provider, { output: VERDICT }))).message).toContain(error);
    await ask(provider, { output: VERDICT });
    expect(formats(server)).toEqual(expected);
  });
});

describe("tool calls", () => {
  const call = (args: unknown, fields: object = {}) => ({
    ...fields,
    function: { name: "weather", arguments: args },
  });
  const more = (args: string, fields: object = {}) => ({ ...fields, function: { arguments: args } });
  const [A, B] = ['{"city":"A"}', '{"city":"B"}'];

  test.each([
    [
      "interleaved",
      [
        call('{"city"', { index: 0, id: "a" }),
        call("", { index: 1, id: "b" }),
        more(':"A"}', { index: 0 }),
        more(B, { index: 1 }),
      ],
    ],
    ["without ids", [call(A, { index: 0 }), call(B, { index: 1 })]],
    ["with one id twice", [call(A, { index: 0, id: "a" }), call(B, { index: 1, id: "a" })]],
    ["all numbered 0", [call(A, { index: 0, id: "a" }), call(B, { index: 0, id: "b" })]],
    ["with neither id nor number", [call('{"city"'), more(':"A"}'), call(B)]],
    [
      "with the name repeated",
      [
        call('{"city"', { index: 0 }),
        call(':"A"}', { index: 0 }),
        call("", { index: 0 }),
        call(B, { index: 1 }),
      ],
    ],
    ["with objects for arguments", [call({ city: "A" }, { index: 0 }), call({ city: "B" }, { index: 1 })]],
  ])("are read when they come %s and the reason is stop", async (_, fragments) => {
    const events = [
      ...fragments.map((fragment) => chatChunk({ tool_calls: [fragment] })),
      chatChunk({}, "stop"),
    ];
    const { provider } = await served("openai-compatible", [{ events }, { text: "Done." }]);
    const first = await ask(provider, { tools: [WEATHER] });
    expect(first.calls).toMatchObject([
      { name: "weather", args: { city: "A" } },
      { name: "weather", args: { city: "B" } },
    ]);
    expect(first.finish).toEqual({ type: "finish", reason: "tool_calls" });
    expect((await ask(provider, { tools: [WEATHER], messages: afterTools(first) })).text).toBe("Done.");
  });

  test.each(["reasoning", "reasoning_content"])("go back with their %s", async (field) => {
    const events = [chatChunk({ [field]: "Look." }), chatChunk({ tool_calls: [call(A)] }, "tool_calls")];
    const { provider, sent } = await served("openai-compatible", { events });
    await ask(provider, { messages: afterTools(await ask(provider)) });
    expect(sent().messages[1]).toMatchObject({ role: "assistant", [field]: "Look." });
  });
});

describe("quirks", () => {
  const USAGE = { stream_options: { include_usage: true } };

  test.each([
    [
      "openai-compatible",
      { max_tokens: 2000, chat_template_kwargs: { enable_thinking: false }, ...USAGE },
      true,
    ],
    ["ollama", { max_tokens: 2000, reasoning_effort: "none", ...USAGE }, true],
    ["groq", { max_completion_tokens: 2000, reasoning_effort: "none" }, false],
  ] as const)("%s gets its own fields", async (name, expected, takesFormat) => {
    const { provider, sent } = await served(name);
    await ask(provider, { thinking: false, output: VERDICT });
    const { model, messages, stream, response_format, ...fields } = sent();
    expect(fields).toEqual(expected);
    expect(response_format !== undefined).toBe(takesFormat);
  });

  test("can be set for another server", async () => {
    const server = await strictServer();
    const provider = openaiCompatible({
      baseUrl: `${server.url}/v1`,
      quirks: { maxTokensField: "max_completion_tokens" },
    });
    await ask(provider, { effort: "high", options: { seed: 7 } });
    expect(server.requests[0]?.body).toMatchObject({
      max_completion_tokens: 2000,
      reasoning_effort: "high",
      seed: 7,
    });
  });

  test("Groq's usage is found under x_groq", async () => {
    const last = { ...chatChunk({}, "stop"), x_groq: { usage: { prompt_tokens: 9, completion_tokens: 2 } } };
    const { provider } = await served("groq", { events: [last] });
    expect((await ask(provider)).finish?.usage).toEqual({ inputTokens: 9, outputTokens: 2 });
  });
});

test("a refusal is reported with its words", async () => {
  const { provider } = await served("openai-compatible", {
    events: [chatChunk({ refusal: "I cannot." }, "stop")],
  });
  expect((await ask(provider)).chunks).toEqual([
    { type: "finish", reason: "refusal", detail: expect.stringContaining("I cannot.") },
  ]);
});
