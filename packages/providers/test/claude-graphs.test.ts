import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph, tool } from "../../runtime/test/support.ts";
import { served } from "./calls.ts";
import type { Script } from "./strict/server.ts";

const LONG = "word ".repeat(2000);

/** Runs the graph once for each input, on one thread, and holds what it reports against the vendor's books. */
async function billed(nodes: object, rest: object, script?: Script, inputs = ["go"]) {
  const { provider, server } = await served("anthropic", script);
  const runtime = createRuntime({
    providers: [provider],
    store: memoryStore(),
    tools: [tool("page", () => LONG)],
  });
  const source = graph(nodes, { defaults: { model: "anthropic/claude-haiku-4-5" }, ...rest });
  const total = { cost: 0, inputTokens: 0 };
  for (const input of inputs) {
    const { error, usage } = await runtime.run(source, input, { thread: "t" });
    expect(error).toBeUndefined();
    total.cost += usage.cost ?? Number.NaN;
    total.inputTokens += usage.inputTokens;
  }
  expect(server.refusals).toEqual([]);
  expect(total.cost).toBeCloseTo(server.books.bill, 6);
  // Haiku's input costs a dollar for a million tokens.
  return { partOfUncached: server.books.bill / (total.inputTokens / 1e6) };
}

const reading = (turns: number): Script => {
  let left = turns;
  return ({ body }) => ({
    reasoning: body.thinking?.type === "enabled" ? "Hm." : undefined,
    ...(--left > 0 ? { toolCalls: [{ name: "page", args: {} }] } : { text: "Done." }),
  });
};
const reader = { type: "agent", prompt: "Read.", tools: ["page"], thinking: true };

test("a tool loop with thinking is priced as it is billed, mostly from the cache", async () => {
  const { partOfUncached } = await billed({ reader }, { tools: { page: {} } }, reading(10));
  expect(partOfUncached).toBeLessThan(0.4);
});

test("so is one whose cache lasts an hour", async () => {
  const options = { cache_control: { type: "ephemeral", ttl: "1h" } };
  const rest = { tools: { page: {} }, models: { m: { model: "anthropic/claude-haiku-4-5", options } } };
  const { partOfUncached } = await billed({ reader: { ...reader, model: "m" } }, rest, reading(10));
  expect(partOfUncached).toBeLessThan(0.6);
});

test("so is a map whose items share a system prompt", async () => {
  const each = { type: "agent", system: LONG, prompt: "{{ item }}" };
  const { partOfUncached } = await billed({ all: { type: "map", over: "{{ range(10) }}", each } }, {});
  expect(partOfUncached).toBeLessThan(0.3);
});

test("so is a thread on which two agents share a history", async () => {
  const agent = { type: "agent", history: "chat", model: "anthropic/claude-opus-5-5" };
  const nodes = {
    one: { ...agent, prompt: "{{ input.task }}", next: "other" },
    other: { ...agent, system: "Rebut." },
  };
  const state = { chat: { type: "array", reduce: "messages", scope: "thread" } };
  const { partOfUncached } = await billed(nodes, { state }, undefined, [LONG, "a", "b", "c", "d"]);
  // Opus costs four times what Haiku does.
  expect(partOfUncached / 4).toBeLessThan(0.4);
});
