import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { fromAiSdk } from "@graph/providers";
import type { Provider } from "@graph/runtime";
import { type BackendReply, providerCases, type ServedProvider } from "@graph/runtime/testing";
import { describe, expect, test } from "vitest";
import { KEY, PROVIDERS, providerAt, VENDORS } from "./calls.ts";
import { strictServer } from "./strict/server.ts";

const CUT_OFF: Record<string, string> = { openai: "max_output_tokens", anthropic: "max_tokens" };

const serving =
  (protocol: string, make: (url: string) => Provider) =>
  async ({ text, toolCalls, usage, end, status }: BackendReply): Promise<ServedProvider> => {
    const { url, requests } = await strictServer(({ headers }) => ({
      text,
      toolCalls,
      inOrder: protocol === "ai-sdk",
      usage: usage && { input: usage.inputTokens, cached: usage.cachedTokens, output: usage.outputTokens },
      stop: end === "length" ? (CUT_OFF[protocol] ?? end) : undefined,
      cut: end === "cut" ? "end" : end === "hang" ? end : undefined,
      http: status && {
        status,
        headers: { "retry-after": "2" },
        body: {
          type: "error",
          error: {
            type: "error",
            message: headers.authorization ?? headers["x-api-key"] ?? headers["api-key"],
          },
        },
      },
    }));
    return { provider: make(url), requests: () => requests.map(({ body }) => JSON.stringify(body)) };
  };

const SUBJECTS = {
  ...Object.fromEntries(
    [...PROVIDERS, ...VENDORS].map((name) => [name, serving(name, (url) => providerAt(name, url))]),
  ),
  "fromAiSdk, with @ai-sdk/openai-compatible": serving("ai-sdk", (url) =>
    fromAiSdk("sdk", (settings) =>
      createOpenAICompatible({ name: "sdk", baseURL: `${url}/v1`, includeUsage: true, ...settings }),
    ),
  ),
  "fromAiSdk, with @ai-sdk/anthropic": serving("anthropic", (url) => ({
    ...fromAiSdk("sdk", (settings) => createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY, ...settings })),
    embed: undefined,
  })),
};

describe.each(Object.entries(SUBJECTS))("%s", (_, serve) => {
  for (const { name, run } of providerCases) test(name, () => run(serve));
});

test("the suite finds a provider that tidies text, invents a finish and hides a rate limit", async () => {
  const faulty = serving("chat", (url) => ({
    apiVersion: 1,
    name: "faulty",
    async *stream(request, options) {
      try {
        for await (const chunk of providerAt("ollama", url).stream(request, options))
          yield chunk.type === "text" ? { ...chunk, text: chunk.text.trim() } : chunk;
      } catch {
        yield { type: "finish", reason: "stop" };
      }
    },
  }));
  const outcomes = await Promise.allSettled(providerCases.map(({ run }) => run(faulty)));
  expect(
    providerCases.filter((_, at) => outcomes[at]?.status === "rejected").map(({ name }) => name),
  ).toEqual(
    [/the text/, /broken/, /rate limit/, /refused key/, /aborts/].map((words) =>
      expect.stringMatching(words),
    ),
  );
});
