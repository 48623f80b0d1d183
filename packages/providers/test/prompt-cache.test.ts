import type { ModelRequest, TokenUsage } from "@graph/runtime";
import { expect, test } from "vitest";
import { afterTools, ask, QUESTION, served, WEATHER } from "./calls.ts";

const LONG = "word ".repeat(2000);
const CACHED = { model: "claude-opus-5", system: LONG, tools: [WEATHER], cache: true } as const;

/** The usage of each of three turns, in which the model makes this many calls. */
async function toolLoop(calls: number, fields: Partial<ModelRequest> = {}): Promise<TokenUsage[]> {
  const toolCalls = Array.from({ length: calls }, () => ({ name: "weather", args: { city: "Oslo" } }));
  const { provider, server } = await served("anthropic", { reasoning: "Hm.", toolCalls });
  const usages: TokenUsage[] = [];
  let messages = [QUESTION];
  while (usages.length < 3) {
    const answer = await ask(provider, { ...CACHED, ...fields, messages });
    messages = [...messages, ...afterTools(answer).slice(1)];
    usages.push(answer.finish?.usage as TokenUsage);
  }
  expect(server.refusals).toEqual([]);
  return usages;
}

test.each([1, 30])("each turn of a loop with %i calls a turn reads all of the one before", async (calls) => {
  const usages = await toolLoop(calls);
  const sizes = usages.map(({ inputTokens }) => inputTokens);
  expect(usages.map(({ cachedTokens }) => cachedTokens)).toEqual([0, ...sizes.slice(0, -1)]);
  expect(usages.map(({ cachedTokens = 0, cacheWriteTokens = 0 }) => cachedTokens + cacheWriteTokens)).toEqual(
    sizes,
  );
});

test("an hour's cache in the options holds for every mark", async () => {
  const [first, second] = await toolLoop(30, {
    options: { cache_control: { type: "ephemeral", ttl: "1h" } },
  });
  expect(first?.longCacheWriteTokens).toBe(first?.inputTokens);
  expect(second?.cachedTokens).toBe(first?.inputTokens);
});

test.each<Partial<ModelRequest>>([{ cache: undefined }, { options: { cache_control: null } }])(
  "nothing is cached with %j",
  async (fields) => {
    for (const usage of await toolLoop(1, fields)) expect(usage).not.toHaveProperty("cacheWriteTokens");
  },
);

test("marks that the options place are the only ones", async () => {
  const system = [{ type: "text", text: LONG, cache_control: { type: "ephemeral", ttl: "1h" } }];
  const [first, second] = await toolLoop(1, { options: { system } });
  expect(second).toMatchObject({ cachedTokens: first?.longCacheWriteTokens });
  expect(second).not.toHaveProperty("cacheWriteTokens");
});

test("the items of a map read their system prompt, and write nothing of their own", async () => {
  const { provider } = await served("anthropic");
  const item = (content: string) =>
    ask(provider, { ...CACHED, tools: [], cache: "system", messages: [{ role: "user", content }] });
  const [first, second] = [await item(`One ${LONG}`), await item(`Two ${LONG}`)];
  expect(second.finish?.usage?.cachedTokens).toBeGreaterThan(2000);
  expect(second.finish?.usage?.cachedTokens).toBe(first.finish?.usage?.cacheWriteTokens);
  expect(second.finish?.usage).not.toHaveProperty("cacheWriteTokens");
});

const withExample = (content: string): Partial<ModelRequest> => ({
  examples: 1,
  messages: [
    { role: "user", content: LONG },
    { role: "assistant", content: "Words." },
    { role: "user", content },
  ],
});

test("requests with the same examples read them, with no system prompt", async () => {
  const { provider } = await served("anthropic");
  const one = (content: string) =>
    ask(provider, { model: CACHED.model, cache: "system", ...withExample(content) });
  const [first, second] = [await one("One"), await one("Two")];
  expect(second.finish?.usage?.cachedTokens).toBeGreaterThan(2000);
  expect(second.finish?.usage?.cachedTokens).toBe(first.finish?.usage?.cacheWriteTokens);
  expect(second.finish?.usage).not.toHaveProperty("cacheWriteTokens");
});

test("a conversation with examples has no more marks than the vendor takes", async () => {
  const { provider, server } = await served("anthropic");
  const { examples, messages = [] } = withExample("One");
  const later = [...messages, { role: "assistant", content: "Yes." }, QUESTION] as ModelRequest["messages"];
  for (const options of [undefined, { cache_control: { type: "ephemeral", ttl: "1h" } }])
    await ask(provider, { ...CACHED, examples, messages: later, options });
  expect(server.refusals).toEqual([]);
});

test("Claude through OpenRouter has a mark on its last example", async () => {
  const { provider, server } = await served("openrouter");
  await ask(provider, { model: "anthropic/claude-opus-5", cache: "system", ...withExample("One") });
  expect(server.requests[0]?.body.messages[1].content).toEqual([
    { type: "text", text: "Words.", cache_control: { type: "ephemeral" } },
  ]);
});
