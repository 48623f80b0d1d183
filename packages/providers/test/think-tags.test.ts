import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { fromAiSdk } from "@graph/providers";
import { processProvider } from "@graph/providers/process";
import { type ModelRequest, type Provider, run } from "@graph/runtime";
import { expect, test } from "vitest";
import { type Answer, afterTools, ask, providerAt, served } from "./calls.ts";
import { chatChunk } from "./strict/chat.ts";
import { strictServer } from "./strict/server.ts";

/** The same text as one chunk, and in chunks of several small sizes. */
async function readings(
  text: string,
  fields: Partial<ModelRequest> = {},
  reason = "stop",
): Promise<Answer[]> {
  const sizes = [text.length, 1, 3, 7];
  const inPieces = (size: number): object[] =>
    (text.match(new RegExp(`.{1,${size}}`, "gs")) ?? []).map((content) => chatChunk({ content }));
  const { provider } = await served(
    "openai-compatible",
    sizes.map((size) => ({ events: [...inPieces(size), chatChunk({}, reason)] })),
  );
  const answers: Answer[] = [];
  for (const _ of sizes) answers.push(await ask(provider, fields));
  return answers;
}

async function answersTo(text: string, fields?: Partial<ModelRequest>): Promise<string[]> {
  return [...new Set((await readings(text, fields)).map((answer) => answer.text))];
}

test.each([
  "<think>\nPay.\n</think>\n\nhold",
  "\n <think>Pay.</think>hold",
  "<think></think>hold",
  "<think>Pay.</think>\n<think>No.</think>\nhold",
  "<think>I end with `</think>`, and 1 < 2.</think>hold",
  '<think>```json\n{"choice": "pay"}</think>hold',
  "</think>\n\nhold",
  "[THINK]Pay [1].[/THINK]hold",
  "\n◁think▷Pay.◁/think▷hold",
  "<seed:think>Pay.</seed:think>hold",
  'Say ```json\n{"choice": "pay"}\n```\nNo.\n</think>\n\nhold',
  "Pay? No.</think>hold",
  'It says "pay. </think>\nhold',
  '{"choice": "pay"}</think>hold',
])("the answer in %j is hold", async (text) => {
  expect(await answersTo(text)).toEqual(["hold"]);
});

test.each([
  "Qwen wraps its thoughts in <think> and </think> tags.",
  "Write <think>like this</think> before you answer.",
  "It ends its thoughts with </think> and then answers.",
  "The closing tag is </think>",
  "The closing tag is </think>\nAnd that is all.",
  "Split on `</think>`, or on '</think>'.",
  "For example:\n```\n<think>\nHmm.\n</think>\n```\nLike that.",
  '{"pattern": "a</think>b"}',
  "<think> is a tag that open models write.",
  "<think> and </think> enclose thoughts.",
  "The tags are:\n<think>\nand another.",
  "<thinking>Hmm.</thinking> <b>1 < 2</b> <thin",
  "\n  Indented.",
  "[THIN",
  "[1] Write [THINK] and [/THINK].",
])("%j stays whole", async (text) => {
  expect(await answersTo(text)).toEqual([text]);
});

test("thoughts are streamed as reasoning, also between lines of the answer", async () => {
  for (const answer of await readings("Well.\n<think>Pay.</think>\nhold"))
    expect(answer).toMatchObject({ reasoning: "Pay.", text: "Well.\nhold" });
});

test.each([
  ["stop", "error"],
  ["length", "length"],
])("thoughts that never close are no answer, and %s becomes %s", async (given, reason) => {
  for (const answer of await readings('<think>{"choice": "pay"}', {}, given))
    expect(answer).toMatchObject({ text: "", finish: { reason } });
});

test("with a template that opens the tag, no thought is streamed as text, and a plain answer is kept", async () => {
  const quirks = { thinkTags: "opened" } as const;
  for (const { chunks, reasoning } of await readings("Pay </think> hold", { quirks }))
    expect([reasoning, chunks.map((chunk) => (chunk.type === "text" ? chunk.text : "")).join("")]).toEqual([
      "Pay ",
      "hold",
    ]);
  expect(await answersTo("hold", { quirks })).toEqual(["hold"]);
  expect(await answersTo("<think>Pay.</think>hold", { quirks })).toEqual(["hold"]);
});

test("once a model has started inside the tag, or is known to, its thoughts are not streamed as text", async () => {
  const streamed = ({ chunks }: Answer): string =>
    chunks.map((chunk) => (chunk.type === "text" ? chunk.text : "")).join("");
  const text = "Pay.\n</think>\nhold";
  expect((await readings(text)).map(streamed)).toEqual(["Pay.\nhold", "hold", "hold", "hold"]);
  const model = "DeepSeek-R1-Distill";
  for (const answer of await readings(text, { model }))
    expect([answer.reasoning, streamed(answer)]).toEqual(["Pay.\n", "hold"]);
  expect(await answersTo("It ends with </think> there.", { model })).toEqual([
    "It ends with </think> there.",
  ]);
});

test("the tags can be left alone", async () => {
  expect(await answersTo("<think>Pay.</think>hold", { quirks: { thinkTags: false } })).toEqual([
    "<think>Pay.</think>hold",
  ]);
});

test("a lone closing tag is text if the server has taken the reasoning out itself", async () => {
  const { provider } = await served("openai-compatible", {
    reasoning: "Hmm.",
    text: "Use:\n</think>\nThat.",
  });
  expect((await ask(provider)).text).toBe("Use:\n</think>\nThat.");
});

test("thoughts before a tool call go back with it", async () => {
  const { provider, sent } = await served("openai-compatible", {
    text: "<think>Look.</think>",
    toolCalls: [{ name: "weather", args: {} }],
  });
  const first = await ask(provider);
  await ask(provider, { messages: afterTools(first) });
  expect([first.text, sent().messages[1].content]).toEqual(["", "<think>Look.</think>\n\n"]);
});

const DRAFT = '```json\n{"choice": "pay"}\n```\nNo, it is a duplicate.\n</think>\n\n{"choice": "hold"}';

test.each<[string, (url: string) => Provider]>([
  ["a Chat server", (url) => providerAt("ollama", url)],
  ["a Responses server", (url) => providerAt("openai", url)],
  ["the AI SDK", (url) => fromAiSdk("sdk", createOpenAICompatible({ name: "sdk", baseURL: `${url}/v1` }))],
  [
    "an executable",
    () =>
      processProvider({
        name: "mine",
        command: process.execPath,
        args: ["-e", `console.log(${JSON.stringify(`J:${JSON.stringify(DRAFT)}\nD:`)})`],
      }),
  ],
])("a gate on %s does not act on a draft", async (_, make) => {
  const provider = make((await strictServer({ text: DRAFT })).url);
  const gate = {
    type: "gate",
    model: `${provider.name}/m`,
    prompt: "Pay?",
    next: { pay: "paid", hold: "held" },
  };
  const nodes = { gate, paid: { type: "output", value: "paid" }, held: { type: "output", value: "held" } };
  const { output, error } = await run({ graph: 1, nodes }, "", { providers: [provider] });
  expect([output, error]).toEqual(["held", undefined]);
});
