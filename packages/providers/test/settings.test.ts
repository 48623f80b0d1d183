import type { ModelRequest } from "@graph/runtime";
import { expect, test } from "vitest";
import { ask, failure, type ProviderName, QUESTION, served, WEATHER } from "./calls.ts";
import type { Reply } from "./strict/protocol.ts";

const LISTED = { thinking: "effort" } as const;
const refusal = (message: string, status = 400): Reply => ({
  http: { status, body: { error: { message } } },
});

test.each<[ProviderName, Partial<ModelRequest>, string | undefined]>([
  ["groq", { model: "qwen/qwen3-32b", thinking: true }, undefined],
  ["groq", { model: "openai/gpt-oss-20b", thinking: false }, "low"],
  ["groq", { model: "llama-3.3-70b-versatile", thinking: false }, undefined],
  ["xai", { thinking: false }, undefined],
  ["xai", { thinking: true, effort: "high", facts: LISTED }, undefined],
  ["mistral", { effort: "max", facts: LISTED }, "high"],
  ["azure", { model: "gpt-5.6", tools: [WEATHER] }, "none"],
  ["azure", { model: "gpt-5.6", tools: [WEATHER], thinking: false, facts: { thinking: "always" } }, "none"],
  ["azure", { model: "gpt-5.6" }, undefined],
  ["openai", { model: "o3", thinking: false, facts: LISTED }, "low"],
])("%s answers %j at the effort %s, which is found only once", async (name, fields, effort) => {
  const { provider, server, sent } = await served(name);
  expect((await ask(provider, fields)).text).toBe("Hello.");
  const refused = server.refusals.length;
  await ask(provider, fields);
  expect([sent().reasoning_effort ?? sent().reasoning?.effort, server.refusals.length]).toEqual([
    effort,
    refused,
  ]);
});

test("a listed model is answered without the temperature that it refuses", async () => {
  const { provider } = await served("openai");
  expect((await ask(provider, { model: "reasoning", temperature: 0, facts: LISTED })).text).toBe("Hello.");
});

test.each<[ProviderName, Partial<ModelRequest>, string]>([
  ["ollama", { effort: "xhigh" }, "invalid reasoning value"],
  ["groq", { model: "llama-3.3-70b-versatile", thinking: true }, "is not supported"],
  ["azure", { model: "gpt-5.6", tools: [WEATHER], thinking: true, facts: LISTED }, "provider: openai"],
])("%s is not sent less than %j", async (name, fields, words) => {
  const { provider, server } = await served(name);
  expect((await failure(ask(provider, fields))).message).toContain(words);
  expect(server.requests).toHaveLength(1);
});

test.each([
  "reasoning_effort is wrong",
  "Unsupported parameter: 'temperature'",
  "Function tools with reasoning_effort are not supported",
])("a server that always says %j is asked a few times at most", async (words) => {
  const { provider, server } = await served("azure", refusal(words));
  const error = await failure(ask(provider, { thinking: false, temperature: 1, facts: LISTED }));
  expect(error).toMatchObject({
    code: "bad-request",
    unbilled: true,
    message: expect.stringContaining(words),
  });
  expect(server.requests.length).toBeLessThanOrEqual(3);
});

test.each<[ProviderName, Reply]>([
  ["openrouter", refusal("No endpoints found that support image input", 404)],
  ["openai-compatible", refusal("image input is not supported - hint: provide the mmproj", 500)],
  ["ollama", refusal("this model is missing data required for image input", 500)],
  ["groq", refusal("messages[3].content must be a string")],
])("a tool's image becomes a note for a model on %s that reads only text", async (name, reply) => {
  const { provider, sent } = await served(name, ({ body }) =>
    JSON.stringify(body).includes("image_url") ? reply : { text: "Hello." },
  );
  const attachments = [{ mediaType: "image/png", data: "aW1hZ2U=" }];
  const { text } = await ask(provider, {
    messages: [
      QUESTION,
      { role: "assistant", content: "", toolCalls: [{ id: "a", name: "weather", args: {} }] },
      { role: "tool", callId: "a", name: "weather", content: "A map.", attachments },
    ],
  });
  expect([text, sent().messages.at(-1).content]).toEqual(["Hello.", expect.stringContaining("is left out")]);
});
