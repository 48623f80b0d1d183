import { openaiCompatible } from "@graph/providers";
import type { ModelRequest } from "@graph/runtime";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ask, closed, failure, WEATHER } from "./calls.ts";
import { type LlamaServer, STARTUP_MS, startLlamaServer } from "./llama-server.ts";

let server: LlamaServer;

beforeAll(async () => {
  server = await startLlamaServer();
}, STARTUP_MS + 10_000);

afterAll(() => server?.stop());

function askLlama(content: string, fields: Partial<ModelRequest> = {}) {
  const { baseUrl, model } = server;
  const messages = [{ role: "user" as const, content }];
  return ask(openaiCompatible(), { baseUrl, model, messages, maxTokens: 100, temperature: 0, ...fields });
}

test("text arrives in pieces and ends with its usage", async () => {
  const { chunks, text, finish } = await askLlama("What is the capital of France?");
  expect(chunks.filter(({ type }) => type === "text").length).toBeGreaterThan(1);
  expect(text.trim()).not.toBe("");
  expect(chunks.at(-1)).toBe(finish);
  expect(finish?.reason).toBe("stop");
  expect(finish?.usage?.inputTokens).toBeGreaterThan(5);
  expect(finish?.usage?.outputTokens).toBeGreaterThan(1);
});

test("a repeated prompt reports cached tokens as part of its input", async () => {
  const first = await askLlama("Name a colour.", { maxTokens: 2 });
  const second = await askLlama("Name a colour.", { maxTokens: 2 });
  expect(second.finish?.usage?.inputTokens).toBe(first.finish?.usage?.inputTokens);
  expect(second.finish?.usage?.cachedTokens).toBeGreaterThan(0);
});

test("the token limit holds", async () => {
  const { finish } = await askLlama("Tell a long story about the sea.", { maxTokens: 4 });
  expect(finish).toMatchObject({ reason: "length", usage: { outputTokens: 4 } });
});

test("structured output fits its schema", async () => {
  const output = closed({
    mood: { type: "string", enum: ["happy", "sad"] },
    score: { type: "integer", minimum: 1, maximum: 10 },
  });
  const { text, finish } = await askLlama("Rate this review: What a lovely day!", { output });
  expect(finish?.reason).toBe("stop");
  expect(JSON.parse(text)).toEqual({
    mood: expect.stringMatching(/^(happy|sad)$/),
    score: expect.toSatisfy((score) => Number.isInteger(score) && score >= 1 && score <= 10),
  });
});

test("the server takes a history with tools, even after a malformed call", async () => {
  const { finish } = await askLlama("", {
    tools: [WEATHER],
    maxTokens: 8,
    messages: [
      { role: "user", content: "Is it raining in Oslo?" },
      {
        role: "assistant",
        content: "",
        toolCalls: [{ id: "call_1", name: "weather", args: '{"city": Oslo' }],
      },
      { role: "tool", callId: "call_1", name: "weather", content: "That was not JSON.", isError: true },
    ],
  });
  expect(finish?.usage?.outputTokens).toBeGreaterThan(0);
});

test("a prompt beyond the context is refused as such", async () => {
  const error = await failure(askLlama("one two three ".repeat(4000)));
  expect(error).toMatchObject({ code: "context-too-long", retryable: false, unbilled: true });
});
