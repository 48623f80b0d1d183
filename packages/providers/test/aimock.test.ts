import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { afterTools, ask, failure, PROVIDERS, providerAt, VERDICT, WEATHER } from "./calls.ts";

const mock = new LLMock({ host: "127.0.0.1", port: 0, chunkSize: 4 });
const saying = (content: string) => ({ messages: [{ role: "user" as const, content }] });

beforeAll(async () => {
  mock.on({ hasToolResult: true }, { content: "It is sunny in both." });
  mock.onMessage("weather", {
    toolCalls: [
      { name: "weather", arguments: { city: "Oslo" } },
      { name: "weather", arguments: { city: "Lima" } },
    ],
  });
  const usage = { prompt_tokens: 12, completion_tokens: 7, input_tokens: 12, output_tokens: 7 };
  mock.onMessage("greet", { content: "Hello, wörld 🌍", usage });
  mock.onMessage("think", { content: "Four.", reasoning: "Two and two." });
  mock.onMessage("score", { content: { score: 8, notes: "Good" } });
  mock.onMessage(
    "cut",
    { content: "A long answer that never ends." },
    { truncateAfterChunks: 6, latency: 5 },
  );
  mock.onMessage("busy", {
    error: { message: "Slow down", type: "rate_limit_error" },
    status: 429,
    retryAfter: 3,
  });
  mock.onEmbedding("apple", { embedding: [0.25, 0.5] });
  await mock.start();
});

afterAll(() => mock.stop());

describe.each(PROVIDERS)("%s against aimock", (name) => {
  const provider = () => providerAt(name, mock.url);

  test("streams text", async () => {
    const { text, chunks, finish } = await ask(provider(), saying("greet me"));
    expect(text).toBe("Hello, wörld 🌍");
    expect(chunks.length).toBeGreaterThan(3);
    expect(finish?.reason).toBe("stop");
    // aimock does not report usage in Groq's way.
    if (name !== "groq") expect(finish?.usage).toMatchObject({ inputTokens: 12, outputTokens: 7 });
  });

  test("calls tools in parallel and reads their results", async () => {
    const first = await ask(provider(), { tools: [WEATHER] });
    expect(first.calls.map(({ args }) => args)).toEqual([{ city: "Oslo" }, { city: "Lima" }]);
    expect(first.finish?.reason).toBe("tool_calls");
    const second = await ask(provider(), { tools: [WEATHER], messages: afterTools(first) });
    expect(second.text).toBe("It is sunny in both.");
  });

  test("keeps reasoning apart from the answer", async () => {
    const answer = await ask(provider(), { ...saying("think"), thinking: true });
    expect(answer).toMatchObject({ reasoning: "Two and two.", text: "Four." });
  });

  test("returns structured output", async () => {
    const { text } = await ask(provider(), { ...saying("score it"), output: VERDICT });
    expect(JSON.parse(text)).toEqual({ score: 8, notes: "Good" });
  });

  test("does not take a truncated stream for an answer", async () => {
    expect(await failure(ask(provider(), saying("cut")))).toMatchObject({ code: "stream-cut" });
  });

  test("passes on a rate limit's wait", async () => {
    const error = await failure(ask(provider(), saying("busy")));
    expect(error).toMatchObject({ code: "rate-limited", retryable: true, retryAfterMs: 3000 });
  });
});

test.each(["openai", "ollama", "openai-compatible"] as const)("%s embeds against aimock", async (name) => {
  const { signal } = new AbortController();
  const result = await providerAt(name, mock.url).embed?.(
    { model: "embedder", texts: ["apple"] },
    { signal },
  );
  expect(result?.vectors).toEqual([[0.25, 0.5]]);
});
