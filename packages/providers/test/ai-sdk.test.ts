import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { fromAiSdk } from "@graph/providers";
import { run } from "@graph/runtime";
import { expect, test } from "vitest";
import { ask, failure, freePort, KEY } from "./calls.ts";
import { strictServer } from "./strict/server.ts";

const compatible = (url: string) => createOpenAICompatible({ name: "sdk", baseURL: `${url}/v1` });

test("a graph's address, key and options reach the package, and signed reasoning goes back as it came", async () => {
  const server = await strictServer([
    { reasoning: "Look it up.", toolCalls: [{ name: "weather", args: { city: "Oslo" } }] },
    { text: '{"sky":"clear"}' },
  ]);
  const options = { anthropic: { thinking: { type: "enabled", budgetTokens: 1024 } } };
  const graph = {
    graph: 1,
    models: { m: { model: "sdk/test-model", base_url: `${server.url}/v1`, api_key_env: "MY_KEY", options } },
    tools: { weather: {} },
    nodes: { a: { type: "agent", model: "m", prompt: "Sky?", tools: "weather", output: { sky: "string" } } },
  };
  const result = await run(graph, "", {
    providers: [fromAiSdk("sdk", createAnthropic)],
    tools: [{ name: "weather", description: "Weather.", input: { type: "object" }, run: () => "clear" }],
    env: { MY_KEY: KEY },
  });
  expect(server.refusals).toEqual([]);
  expect(result).toMatchObject({ output: { sky: "clear" }, usage: { inputTokens: 20, outputTokens: 10 } });
  expect(server.requests[1]?.headers["x-api-key"]).toBe(KEY);
  expect(server.requests[1]?.body.messages[1].content).toMatchObject([
    { type: "thinking", thinking: "Look it up.", signature: expect.any(String) },
    { type: "tool_use", input: { city: "Oslo" } },
  ]);
});

test.each([{ effort: "high" }, { thinking: false }])(
  "%o is refused for a package that would drop it",
  async (setting) => {
    const { url, requests } = await strictServer();
    const refused = await failure(ask(fromAiSdk("sdk", compatible(url)), setting));
    expect(refused).toMatchObject({ code: "unsupported", message: expect.stringContaining('"options"') });
    expect(requests).toEqual([]);
  },
);

test("an image is sent", async () => {
  const { url, requests } = await strictServer();
  const attachments = [{ mediaType: "image/png", data: "AAAA" }];
  await ask(fromAiSdk("sdk", compatible(url)), {
    messages: [{ role: "user", content: "See.", attachments }],
  });
  expect(requests[0]?.body.messages[0].content[0].image_url.url).toBe("data:image/png;base64,AAAA");
});

test("no connection is retryable, and a broken one is not", async () => {
  const unreached = fromAiSdk("sdk", compatible(`http://127.0.0.1:${await freePort()}`));
  expect(await failure(ask(unreached))).toMatchObject({ code: "connection-failed", retryable: true });
  const { url } = await strictServer({ text: "It is", cut: "socket" });
  const broken = await failure(ask(fromAiSdk("sdk", compatible(url))));
  expect(broken).toMatchObject({ code: "stream-cut", retryable: false });
});

test("a package that is set up already refuses another address, which it would ignore", async () => {
  const { url, requests } = await strictServer();
  const { message } = await failure(ask(fromAiSdk("sdk", compatible(url)), { baseUrl: `${url}/other` }));
  expect([message, requests]).toEqual([expect.stringContaining("cannot take base_url"), []]);
});
