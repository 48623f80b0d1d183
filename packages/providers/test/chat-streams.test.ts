import type { Message, ModelRequest } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { type Answer, afterTools, ask, failure, type ProviderName, QUESTION, served } from "./calls.ts";
import { chatChunk } from "./strict/chat.ts";
import type { Reply, Wire } from "./strict/protocol.ts";

async function read(events: Wire[], cut?: Reply["cut"]): Promise<Answer> {
  return ask((await served("openai-compatible", { events, cut })).provider);
}

const HELLO = chatChunk({ content: "Hello." });
const STOP = chatChunk({}, "stop");
const calling = (text: string, fields: object = {}): Wire =>
  chatChunk({ tool_calls: [{ ...fields, function: { name: "weather", arguments: text } }] });

describe("a reply without a finish_reason", () => {
  test.each([
    ["stop", [HELLO]],
    ["tool_calls", [calling('{"city":"A"}')]],
    ["tool_calls", [calling(""), { usage: { prompt_tokens: 9, completion_tokens: 4 } }]],
    ["length", [HELLO, { usage: { prompt_tokens: 9, completion_tokens: 2000 } }]],
  ])("ends in %s after [DONE]", async (reason, events) => {
    expect((await read(events)).finish?.reason).toBe(reason);
  });

  test.each<[string, Wire[], Reply["cut"]]>([
    ["no [DONE]", [HELLO], "end"],
    ["half of a call", [calling('{"city":')], undefined],
    ["a call that has only its name", [calling("")], undefined],
    ["only reasoning", [chatChunk({ reasoning_content: "Hmm" })], undefined],
    ["no output", [chatChunk({ role: "assistant", content: "" })], undefined],
  ])("was cut if it has %s", async (_, events, cut) => {
    expect((await failure(read(events, cut))).code).toBe("stream-cut");
  });
});

test.each([
  [["function_call_filter: MALFORMED_FUNCTION_CALL"], "error"],
  [["content_filter: PROHIBITED_CONTENT"], "refusal"],
  [["MAX_TOKENS"], "length"],
  [["model_length"], "length"],
  [["insufficient_system_resource"], "error"],
  [["stop", "content_filter"], "refusal"],
  [["length", "stop"], "length"],
  [["", "end_turn"], "stop"],
])("the reasons %j are %s", async (reasons, reason) => {
  const endings = reasons.map((finish_reason) => ({ choices: [{ index: 0, finish_reason }] }));
  expect((await read([HELLO, ...endings])).finish?.reason).toBe(reason);
});

test("an error inside a choice is the call's", async () => {
  const error = { code: 429, message: "The upstream is busy" };
  expect(await failure(read([{ choices: [{ delta: {}, error, finish_reason: "error" }] }]))).toMatchObject({
    code: "rate-limited",
    message: expect.stringContaining(error.message),
  });
});

test("content may be a list of parts", async () => {
  const thinking = { type: "thinking", thinking: [{ type: "text", text: "Hmm." }] };
  const parts = [
    { type: "text", text: "Hel" },
    { type: "reference", reference_ids: [1] },
  ];
  const events = [chatChunk({ content: [thinking, ...parts] }), chatChunk({ content: "lo." }), STOP];
  expect(await read(events)).toMatchObject({ reasoning: "Hmm.", text: "Hello." });
});

test("reasoning that comes in two fields is shown once", async () => {
  const events = [chatChunk({ reasoning: "Hmm.", reasoning_content: "Hmm." }), HELLO, STOP];
  expect((await read(events)).reasoning).toBe("Hmm.");
});

const more = (text: string, fields: object = {}): Wire =>
  chatChunk({ tool_calls: [{ ...fields, function: { arguments: text } }] });

test.each([
  [
    "interleaved, with ids and no numbers",
    [
      calling('{"city"', { id: "a" }),
      calling('{"city"', { id: "b" }),
      more(':"A"}', { id: "a" }),
      more(':"B"}', { id: "b" }),
    ],
  ],
  [
    "with null for a number",
    [
      calling('{"city"', { index: 0 }),
      more(':"A"}', { index: null }),
      calling('{"city":"B"}', { index: null }),
    ],
  ],
  [
    "opened with empty arguments",
    [calling("{}", { index: 0 }), more('{"city":"A"}', { index: 0 }), calling('{"city":"B"}', { index: 1 })],
  ],
  [
    "with an empty one after them",
    [calling('{"city":"A"}', { index: 0 }), calling('{"city":"B"}', { index: 1 }), more("", { index: 2 })],
  ],
  [
    "with a new number for each piece",
    [
      calling('{"city"', { index: 0, id: "a" }),
      more(':"A"}', { index: 1 }),
      calling('{"city":"B"}', { index: 2, id: "b" }),
    ],
  ],
])("calls are read when they come %s", async (_, events) => {
  expect((await read([...events, STOP])).calls.map(({ args }) => args)).toEqual([
    { city: "A" },
    { city: "B" },
  ]);
});

test("OpenRouter's blocks go back whole and in order, without a thought that lacks its signature", async () => {
  const text = (fields: object): object => ({
    type: "reasoning.text",
    format: "google-gemini-v1",
    index: 0,
    ...fields,
  });
  const encrypted = { type: "reasoning.encrypted", id: "a", data: "c2ln", index: 0 };
  const pieces = [
    text({ text: "On" }),
    text({ text: "e." }),
    text({ signature: "s1" }),
    text({ text: "Unsigned." }),
    encrypted,
    encrypted,
  ];
  const events = [
    ...pieces.map((piece) => chatChunk({ reasoning_details: [piece] })),
    calling("{}", { id: "a" }),
    STOP,
  ];
  const { provider, sent } = await served("openai-compatible", { events });
  await ask(provider, { messages: afterTools(await ask(provider)) });
  expect(sent().messages[1].reasoning_details).toEqual([
    text({ text: "One.", signature: "s1" }),
    encrypted,
    encrypted,
  ]);
});

const BASE = { prompt_tokens: 100, completion_tokens: 10 };
const reasoning = (reasoning_tokens: number): object => ({ completion_tokens_details: { reasoning_tokens } });

test.each<[string, object, object | undefined]>([
  ["reasoning in the total alone", { ...BASE, total_tokens: 1010 }, { outputTokens: 910 }],
  ["reasoning beside the answer", { ...BASE, ...reasoning(5), total_tokens: 115 }, { outputTokens: 15 }],
  ["more reasoning than output, and no total", { ...BASE, ...reasoning(900) }, { outputTokens: 910 }],
  ["reasoning within the output", { ...BASE, ...reasoning(5), total_tokens: 110 }, { outputTokens: 10 }],
  ["no completion_tokens", { prompt_tokens: 100, total_tokens: 130 }, { outputTokens: 30 }],
  [
    "cached tokens beside the prompt",
    { ...BASE, cache_read_input_tokens: 400, total_tokens: 510 },
    { inputTokens: 500, cachedTokens: 400 },
  ],
  ["Mistral's tier", { ...BASE, service_tier: "priority" }, { serviceTier: "priority" }],
  ["no output counted", { prompt_tokens: 100, completion_tokens: 0 }, { outputTokens: 0 }],
])("usage with %s", async (_, usage, expected) => {
  const zeros = { usage: { prompt_tokens: 0, completion_tokens: 0 } };
  const { finish } = await read([HELLO, { ...STOP, usage }, zeros]);
  expect(finish?.usage).toEqual(expected && { inputTokens: 100, outputTokens: 10, ...expected });
});

test.each([
  ["flex", "flex"],
  ["default", undefined],
])("the service tier %s is reported as %s", async (service_tier, expected) => {
  expect(
    (
      await read([
        { ...HELLO, service_tier },
        { ...STOP, usage: BASE },
      ])
    ).finish?.usage?.serviceTier,
  ).toBe(expected);
});

describe("a prompt that the server may have cut", () => {
  /** About this many tokens. */
  const prose = (tokens: number): string =>
    "The clerk filed every letter before the office closed. ".repeat(tokens / 10);
  const user = (content: string): Message => ({ role: "user", content });
  const chat = (turns: number, tokens: number): Message[] =>
    Array.from({ length: turns }, (_, turn) => ({
      role: turn % 2 ? "assistant" : "user",
      content: prose(tokens),
    }));
  const AFTER_A_LONG_ONE: Message[] = [user(prose(9000)), { role: "assistant", content: "Noted." }, QUESTION];

  async function outcome(
    name: ProviderName,
    fields: Partial<ModelRequest>,
    read: number,
    marks: object = {},
  ): Promise<unknown> {
    const usage = { prompt_tokens: read, completion_tokens: 2 };
    const { provider } = await served(name, { events: [HELLO, { ...STOP, ...marks, usage }] });
    return ask(provider, fields).then(
      ({ text }) => text,
      (error) => error,
    );
  }

  test.each<[string, Message[], number]>([
    ["one long message", [user(prose(9000))], 4096],
    ["one long message, to half of the context", [user(prose(5000))], 2050],
    ["a message that is just too long", [user(prose(4200))], 4095],
    ["one long word", [user("x".repeat(40_000))], 4096],
    ["Chinese", [user("书记员在办公室关门前归档了每封信".repeat(1500))], 4000],
    ["the oldest of many turns", chat(61, 100), 4010],
    ["a long earlier message", AFTER_A_LONG_ONE, 30],
  ])("is too long if Ollama cut %s", async (_, messages, read) => {
    expect(await outcome("ollama", { messages }, read)).toMatchObject({
      code: "context-too-long",
      unbilled: false,
      message: expect.stringContaining(`cut the prompt to ${read} tokens`),
    });
  });

  test.each<[string, Partial<ModelRequest>, number]>([
    ["a long prompt that was read whole", { messages: [user(prose(9000))] }, 9020],
    [
      "padding, which takes few tokens",
      { messages: [user(`${"-".repeat(80)}${" ".repeat(80)}\n`.repeat(500))] },
      1500,
    ],
    ["a repeated prompt, nearly all from the cache", { messages: [user(prose(3000))] }, 5],
    ["a cached system prompt", { system: prose(3000) }, 20],
    ["cached earlier turns", { messages: chat(31, 100) }, 110],
    ["a model whose check is off", { messages: [user(prose(9000))], quirks: { cutsPrompts: false } }, 4096],
  ])("is no alarm for %s", async (_, fields, read) => {
    expect(await outcome("ollama", fields, read)).toBe("Hello.");
  });

  test("on another server needs Ollama's fingerprint, or a count that is a context's size", async () => {
    const fields = { messages: [user(prose(9000))] };
    const cut = { code: "context-too-long" };
    expect(await outcome("openai-compatible", fields, 4000)).toBe("Hello.");
    expect(
      await outcome("openai-compatible", fields, 4000, { system_fingerprint: "fp_ollama" }),
    ).toMatchObject(cut);
    expect(await outcome("openai-compatible", fields, 4096)).toMatchObject(cut);
    expect(await outcome("deepseek", fields, 4096)).toBe("Hello.");
  });
});

const named = (name: string, fields: object): Wire =>
  chatChunk({ tool_calls: [{ ...fields, function: { name } }] });

test.each([
  [
    "again, whole, after its pieces",
    [calling('{"city":', { id: "a" }), more('"A"}'), calling('{"city": "A"}', { id: "a" })],
    { city: "A" },
  ],
  [
    "with its name in pieces",
    [named("wea", { index: 0, id: "a" }), named("ther", { index: 0 }), more("{}")],
    {},
  ],
  ["with null for its arguments", [calling("null", { id: "a" })], {}],
  ["beside nulls", [{ choices: [null] }, chatChunk({ tool_calls: [null] }), calling("{}", { id: "a" })], {}],
])("one call is made of one that comes %s", async (_, events, args) => {
  expect((await read([...events, STOP])).calls).toEqual([{ id: "a", name: "weather", args }]);
});

const line = (event: Wire): string => `data: ${JSON.stringify(event)}\n`;

test.each([
  ["no blank lines", `${line(HELLO)}${line(STOP)}data: [DONE]\n`],
  [
    "an event of several lines",
    `${JSON.stringify(HELLO, null, 1).replace(/^/gm, "data: ")}\n\n${line(STOP)}`,
  ],
  ["comments as data", `data: : keep-alive\n\nevent: keepalive\ndata: ok\n\n${line(HELLO)}\n${line(STOP)}`],
  ["an empty error", `${line({ ...HELLO, error: { message: "" } })}\n${line(STOP)}`],
  ["a message for a delta", line({ choices: [{ message: { content: "Hello." }, finish_reason: "stop" }] })],
  [
    "a message after its deltas",
    `${line(HELLO)}\n${line({ choices: [{ message: { content: "Hello." }, finish_reason: "stop" }] })}`,
  ],
])("a stream with %s is read", async (_, body) => {
  const { provider } = await served("openai-compatible", { http: { status: 200, body } });
  expect(await ask(provider)).toMatchObject({ text: "Hello.", finish: { reason: "stop" } });
});

test.each([
  [{ finish_reason: "stop", native_finish_reason: "MALFORMED_FUNCTION_CALL" }, "MALFORMED_FUNCTION_CALL"],
  [{ finish_reason: "error", native_finish_reason: "OTHER" }, "OTHER"],
  [{ finish_reason: "tool_calls" }, "the server sent none"],
])("an ending in %j is a failure that names its reason, the model and the address", async (choice, words) => {
  expect((await read([{ choices: [choice] }])).finish).toMatchObject({
    reason: "error",
    detail: expect.stringMatching(`${words}.*openai-compatible/test-model at http://127.0.0.1:`),
  });
});

test.each([
  [
    {
      code: "content_filter",
      innererror: { content_filter_result: { hate: {}, jailbreak: { filtered: true } } },
    },
  ],
  [{ code: 403, metadata: { reasons: ["jailbreak"], flagged_input: "The prompt." } }],
])("the error %j names the filter", async (error) => {
  const { message } = await failure(read([{ error: { ...error, message: "It was flagged" } }]));
  expect(message).toContain("It was flagged [jailbreak])");
});
