import { createRuntime, ProviderError, run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { folder, graph, provider, recorder, sleep } from "./support.ts";

/** $0.001 for each token of output, so that budgets can be read as tokens. */
const PRICE = { input: 0, output: 1000 };
const top = (limits, entry = {}) => ({
  models: { m: { model: "test/model", price: PRICE, ...entry } },
  defaults: { model: "m" },
  limits,
});
const agent = (keys = {}) => ({ type: "agent", prompt: "x", ...keys });
const fanOut = (count, each = agent()) => ({ all: { type: "map", over: `{{ range(${count}) }}`, each } });

/** Writes `wanted` tokens, or as many as it may. */
function writer(wanted) {
  const state = { now: 0, most: 0 };
  const model = provider(
    ({ maxTokens }) =>
      async function* () {
        state.most = Math.max(state.most, ++state.now);
        await sleep(2);
        state.now--;
        yield { type: "text", text: "ok" };
        const usage = { inputTokens: 10, outputTokens: Math.min(wanted, maxTokens) };
        yield { type: "finish", reason: wanted > maxTokens ? "length" : "stop", usage };
      },
  );
  return Object.assign(model, { state, limits: () => model.requests.map(({ maxTokens }) => maxTokens) });
}

describe("a default max_tokens", () => {
  test.each([
    ["max_cost", { max_cost: 1 }, [1000, 900]],
    ["max_tokens", { max_tokens: 1081 }, [1000, 889]],
  ])("shrinks to what %s leaves", async (_, limits, sent) => {
    const model = writer(100);
    const nodes = { a: agent({ next: "b" }), b: agent({ prompt: "xx" }) };
    expect((await run(graph(nodes, top(limits)), "go", { providers: [model] })).ok).toBe(true);
    expect(model.limits()).toEqual(sent);
  });

  test("that the author set does not, even at the same number", async () => {
    const source = graph({ a: agent({ max_tokens: 8000 }) }, top({ max_cost: 1 }));
    const { error, usage } = await run(source, "go", { providers: [writer(100)] });
    expect([error.code, usage.modelCalls]).toEqual(["budget-exceeded", 0]);
  });

  test("waits for calls in flight rather than shrink, so a map finishes on just what it costs", async () => {
    const model = writer(2000);
    const result = await run(graph(fanOut(12), top({ max_cost: 24 })), "go", { providers: [model] });
    expect(result).toMatchObject({ ok: true, usage: { cost: 24 } });
    expect(model.state.most).toBe(3);
    expect(model.limits().slice(-4)).toEqual([8000, 6000, 4000, 2000]);
  });

  test("shrinks for a child's own limit without waiting for other children", async () => {
    const child = graph({ a: agent() }, { ...top({ max_cost: 0.2 }), name: "child" });
    const at = folder({
      "child.graph.yaml": child,
      "main.graph.yaml": graph(fanOut(4, { type: "graph", file: "./child.graph.yaml", with: { task: "x" } })),
    });
    const model = writer(100);
    expect((await run(at("main.graph.yaml"), "go", { providers: [model] })).ok).toBe(true);
    expect([model.limits(), model.state.most]).toEqual([[200, 200, 200, 200], 4]);
    const { error } = await run(at("main.graph.yaml"), "go", { providers: [writer(300)] });
    expect(error.message).toContain('limits.max_cost of the graph "child"');
  });

  test("takes turns for the budget and for a rate at once", async () => {
    const source = graph(fanOut(20), top({ max_cost: 4 }, { rate: "500/s" }));
    expect(await run(source, "go", { providers: [writer(100)] })).toMatchObject({
      ok: true,
      usage: { cost: 2 },
    });
  });

  test("is shared among the answers that `n` asks for", async () => {
    const model = writer(10);
    await run(graph({ a: agent() }, top({ max_cost: 1 }, { options: { n: 4 } })), "go", {
      providers: [model],
    });
    expect(model.limits()).toEqual([250]);
  });

  test("takes a thinking budget down with it, but not below what vendors take", async () => {
    const sent = async (max_cost) => {
      const model = writer(10);
      await run(graph({ a: agent({ thinking: 4000 }) }, top({ max_cost })), "go", { providers: [model] });
      return model.requests.map(({ maxTokens, thinking }) => [maxTokens, thinking]);
    };
    expect(await sent(6)).toEqual([[6000, 4000]]);
    expect(await sent(3)).toEqual([[3000, 1976]]);
    expect(await sent(1.1)).toEqual([[1100, 1024]]);
    expect(await sent(1)).toEqual([]);
  });

  test("that cuts an answer blames the budget, tries nothing else, and a fork with a higher limit goes on", async () => {
    const model = writer(700);
    const runtime = createRuntime({ providers: [model] });
    const nodes = {
      a: agent({ next: "b" }),
      b: agent({ retry: 2, fallback_models: ["m"], on_failure: "skip" }),
    };
    const first = await runtime.run(graph(nodes, top({})), "go", { limits: { max_cost: 1 } });
    expect(first.error).toMatchObject({
      code: "budget-exceeded",
      message:
        "The answer was cut off at 300 tokens, which is all that limits.max_cost left for it. Raise that limit.",
    });
    const second = await runtime.fork(first.id, { from: "b", limits: { max_cost: 2 } });
    expect(second).toMatchObject({ ok: true, usage: { cost: 0.7 } });
    expect(model.limits()).toEqual([1000, 300, 2000]);
  });

  test.each([
    ["nothing else explains it", {}, "budget-exceeded"],
    ["the context was full", { context: 2000 }, undefined],
    ["the options have a lower limit", { options: { max_tokens: 10 } }, undefined],
  ])("keeps a text that is cut off early only if it is not to blame: %s", async (_, entry, code) => {
    const model = provider(
      () =>
        async function* () {
          yield { type: "text", text: "Half of" };
          yield { type: "finish", reason: "length", usage: { inputTokens: 1990, outputTokens: 10 } };
        },
    );
    const source = graph({ a: agent({ on_max_tokens: "answer" }) }, top({ max_cost: 1 }, entry));
    expect((await run(source, "go", { providers: [model] })).error?.code).toBe(code);
  });

  test("that was lost with all that was left says where the budget went", async () => {
    const model = provider(() => {
      throw new ProviderError("connection-failed", "Lost.", {
        retryable: true,
        retryAfterMs: 1,
        unbilled: false,
      });
    });
    const { error } = await run(graph({ a: agent() }, top({ max_cost: 0.1 + 0.2 })), "go", {
      providers: [model],
    });
    expect(error.message).toContain("of $0.3 is left. Requests that gave no usage hold $0.300 of it.");
  });

  test("stays within the model's longest output, and what its context leaves", async () => {
    const sent = async (entry, keys) => {
      const model = writer(10);
      await run(graph({ a: agent(keys) }, top({}, entry)), "go", { providers: [model] });
      return model.limits()[0];
    };
    expect(await sent({ model: "test/gpt-4-turbo" }, {})).toBe(4096);
    expect(await sent({ model: "test/gpt-4-turbo" }, { max_tokens: 5000 })).toBe(5000);
    const left = await sent({ context: 4000 }, { prompt: "word ".repeat(1000) });
    expect(left).toBeGreaterThan(2000);
    expect(left).toBeLessThanOrEqual(3000);
  });
});

describe("a reservation", () => {
  async function reserved(entry, keys = {}, limits = {}) {
    const events = recorder();
    const source = graph({ a: agent({ max_tokens: 100, ...keys }) }, top(limits, entry));
    const { error } = await run(source, "go", { providers: [writer(10)], env: { LIMIT: "700" }, ...events });
    return error?.message ?? events.named("model_call")[0].reserved.tokens - 81;
  }
  const pdf = { attach: ["https://example.com/a.pdf"] };

  test("covers what the options raise, with their variables filled in", async () => {
    expect(await reserved({ options: { max_output_tokens: "${LIMIT}", n: 2 } })).toBe(1400);
    expect(await reserved({ options: { instructions: "x".repeat(500) } })).toBe(600);
    expect(await reserved({ options: { max_tokens: 9000 } }, {}, { max_cost: 1 })).toContain(
      'The options of "m" allow 9000 tokens of output.',
    );
  });

  test.each([
    ["a document at a URL", {}, pdf, "which is sent a file at a URL"],
    ["a URL that does not tell its type", {}, { attach: ["https://example.com/7"] }, "a file at a URL"],
    ["stored input", { options: { previous_response_id: "r" } }, {}, 'option "previous_response_id"'],
    ["reasoning without a limit", { model: "test/grok-9" }, {}, "whose reasoning max_tokens does not limit"],
  ])("counts a whole context for %s, and a cap refuses it without one", async (_, entry, keys, cause) => {
    expect(await reserved({ ...entry, context: 900_000 }, keys)).toBeGreaterThanOrEqual(900_000);
    expect(await reserved({ ...entry, context: 900_000 }, keys, { max_tokens: 5000 })).toContain(cause);
    expect(await reserved(entry, keys, { max_tokens: 1e9 })).toMatch(/cannot hold .* Give it a "context"/);
    expect(await reserved(entry, keys)).toBeLessThan(300_000);
  });

  test.each([
    [{ tools: [{ type: "web_search" }] }, 10],
    [
      {
        tools: [
          { type: "web_search", max_uses: 2 },
          { type: "web_fetch", max_uses: 1 },
          { type: "function" },
        ],
      },
      3,
    ],
    [{ tools: [{ type: "web_search" }, { type: "file_search" }], max_tool_calls: 12 }, 12],
  ])("has a fee for each use of the vendor's tools that %j allows", async (options, uses) => {
    const entry = { options, context: 1000 };
    const most = 0.1 + uses * 0.035;
    expect(await reserved(entry, {}, { max_cost: most - 0.001 })).toContain(`fees for ${uses} uses`);
    expect(await reserved(entry, {}, { max_cost: most + 0.001 })).toBeTypeOf("number");
  });

  test("is not lowered by a context that is smaller than the listed one", async () => {
    expect(await reserved({ model: "test/gpt-4o", context: 2000 }, pdf)).toBe(128_019);
  });
});

describe("usage that cannot be true", () => {
  test.each([
    { inputTokens: 0, outputTokens: 0 },
    { inputTokens: 0, outputTokens: 5 },
    { inputTokens: 10, cachedTokens: 6, cacheWriteTokens: 6, outputTokens: 5 },
    { inputTokens: 10, longCacheWriteTokens: 6, outputTokens: 5 },
  ])("is no usage: %j", async (given) => {
    const source = graph({ a: agent({ max_tokens: 100 }) }, top({}));
    const { usage } = await run(source, "go", { providers: [provider(["ok"], given)] });
    expect(usage).toMatchObject({ cost: 0, unreported: { calls: 1, cost: 0.1 } });
  });

  test("with no output counted, the input is billed and the rest stays reserved", async () => {
    const models = { m: { model: "test/m", price: { input: 1000, output: 1000 } } };
    const source = graph({ a: agent({ model: "m", max_tokens: 100 }) }, { models });
    async function spentWith(given) {
      const runtime = createRuntime({ providers: [provider(["ok"], given)] });
      await runtime.budgets.set("default", { maxCost: 1, per: "day" });
      const { id, usage } = await runtime.run(source, "go");
      expect((await runtime.fork(id, { from: "a" })).usage).toEqual(usage);
      return { usage, total: (await runtime.usage()).total, spent: (await runtime.budgets.list())[0].spent };
    }
    const none = await spentWith({ inputTokens: 0, outputTokens: 0 });
    const { usage, total, spent } = await spentWith({ inputTokens: 10, outputTokens: 0 });
    expect(total).toMatchObject({ calls: 2, inputTokens: 20, cost: 0.02 });
    expect(usage).toMatchObject({ inputTokens: 10, cost: 0.01 });
    expect(usage.unreported.cost).toBeCloseTo(none.usage.unreported.cost - 0.01);
    expect(spent).toBeCloseTo(none.spent);
  });
});

describe("a lost request", () => {
  const failure = (unbilled, code = "provider-unavailable") =>
    new ProviderError(code, "No answer.", { retryable: true, retryAfterMs: 0, unbilled });
  const [lost, busy] = [failure(false), failure(true)];
  const ask = async (replies, limits) => {
    const model = provider(replies);
    const runtime = createRuntime({ providers: [model] });
    const result = await runtime.run(graph({ a: agent({ max_tokens: 100 }) }, top(limits)), "go");
    expect((await runtime.get(result.id)).usage).toEqual(result.usage);
    return { ...result, requests: model.requests.length };
  };

  test("is sent again as the same call, and keeps its reservation", async () => {
    expect(await ask([lost, busy, lost, "ok"], { max_model_calls: 1 })).toMatchObject({
      ok: true,
      requests: 4,
      usage: { modelCalls: 1, cost: 0.005, unreported: { calls: 2, cost: 0.2 } },
    });
  });

  test("counts against the cap", async () => {
    expect(await ask([lost], { max_cost: 0.25 })).toMatchObject({
      error: { code: "budget-exceeded" },
      requests: 2,
      usage: { modelCalls: 1 },
    });
  });

  test("goes four times at most, even if it is called a rate limit", async () => {
    expect(await ask([failure(false, "rate-limited")], {})).toMatchObject({ ok: false, requests: 4 });
  });
});
