import { assertOk, createRuntime } from "@graph/runtime";
import { expect, test } from "vitest";
import { type ProviderName, providerAt, VENDORS, WEATHER } from "./calls.ts";
import { strictServer } from "./strict/server.ts";

const ALL: ProviderName[] = ["openai", "anthropic", "openai-compatible", ...VENDORS];
const state = { chat: { type: "array", reduce: "messages", scope: "thread" } };
const entryOf = (provider: string) => ({
  provider,
  model: provider === "anthropic" ? "claude-opus-5" : "test-model",
  context: 8000,
});
const agent = { type: "agent", prompt: "{{ input.task }}", history: "chat", tools: ["weather"] };
const weather = { ...WEATHER, run: ({ city }) => `${city} has ${"sun and then rain, ".repeat(100)}` };
const looksUp = (city: string) => ({
  reasoning: `Think of ${city}.`,
  toolCalls: [{ name: "weather", args: { city } }],
});

test.each<[ProviderName, number]>(ALL.map((name) => [name, name === "anthropic" ? 200 : 40]))(
  "%s takes each request of a loop of %i turns in a context of 8,000 tokens, and of the turn after it",
  async (name, turns) => {
    let [turn, summaries] = [0, 0];
    const server = await strictServer(({ body }) => {
      const text = JSON.stringify(body);
      const usage = { input: Math.ceil(text.length / 3.5), output: 20 };
      if (usage.input + (body.max_tokens ?? body.max_output_tokens ?? body.max_completion_tokens) > 8000)
        throw new Error("This model's maximum context length is 8000 tokens.");
      if (text.includes("You summarise")) return { text: `Summary ${++summaries}.`, usage };
      return ++turn < turns
        ? { ...looksUp(`City ${turn}`), usage }
        : { reasoning: "Enough.", text: "Done.", usage };
    });
    const runtime = createRuntime({ providers: [providerAt(name, server.url)], tools: [weather] });
    const graph = {
      graph: 1,
      state,
      models: { m: entryOf(name) },
      nodes: { a: { ...agent, model: "m", max_turns: turns } },
    };
    for (const task of ["Look them all up.", "Thanks."])
      expect(await runtime.run(graph, task, { thread: "t" })).toMatchObject({ output: "Done." });
    expect([server.refusals, turn]).toEqual([[], turns + 1]);
    expect(JSON.stringify(server.requests.at(-1)?.body)).toContain(`Summary ${summaries}.`);
  },
);

test.each<[ProviderName, RegExp]>([
  ["google", /thought_signature":"(?!skip)/],
  ["deepseek", /Think of Oslo/],
  ["anthropic", /Think of Oslo/],
  ["openai", /encrypted_content":/],
])(
  "what %s attached goes back to it on a later turn, and to no other agent on the history",
  async (name, attached) => {
    const server = await strictServer([looksUp("Oslo"), { text: "Sunny." }]);
    const providers = ALL.map((each) => providerAt(each, server.url));
    const runtime = createRuntime({ providers, tools: [weather] });
    const models = Object.fromEntries(ALL.map((each) => [each, { ...entryOf(each), context: 100_000 }]));
    async function sent(keys: object): Promise<string> {
      const graph = { graph: 1, state, models, nodes: { a: { ...agent, ...keys } } };
      assertOk(await runtime.run(JSON.parse(JSON.stringify(graph)), "And?", { thread: "t" }));
      return JSON.stringify(server.requests.at(-1)?.body);
    }
    await sent({ model: name });
    expect(await sent({ model: name })).toMatch(attached);
    for (const model of ALL.filter((each) => each !== name)) {
      for (const tools of [["weather"], []]) {
        const body = await sent({ model, tools, prompt: undefined, history_write: false });
        expect(body).toContain("Oslo has sun");
        expect(body).not.toMatch(attached);
      }
    }
    expect(server.refusals).toEqual([]);
  },
);
