import { costliest, createRuntime, memoryStore, ProviderError, run } from "@graph/runtime";
import { expect, test } from "vitest";
import { calls, graph, onTestModel, provider, sleep, tool, untilAborted } from "./support.ts";

/** Output alone has a price, so a call that uses all of max_tokens costs $0.30. */
const priced = (limits) => ({
  models: { m: { model: "test/model", price: { input: 0, output: 300 } } },
  defaults: { model: "m", max_tokens: 1000 },
  limits,
});
const fanOut = (count, each = {}, keys = {}) => ({
  all: { type: "map", over: `{{ range(${count}) }}`, each: { type: "agent", prompt: "x", ...each }, ...keys },
});
const slowly = (outputTokens) => provider(() => sleep(3).then(() => "ok"), { inputTokens: 10, outputTokens });

test("under a cap of $1, three of ten $0.30 calls go out, and a resume keeps the total", async () => {
  const model = slowly(1000);
  const runtime = createRuntime({ providers: [model] });
  const first = await runtime.run(
    graph(fanOut(10, { retry: 2, on_failure: "skip" }, { settle: true }), priced({ max_cost: 1 })),
    "go",
  );
  expect(first).toMatchObject({ error: { code: "budget-exceeded" }, usage: { modelCalls: 3, cost: 0.9 } });
  expect(await runtime.resume(first.id)).toMatchObject({
    error: { code: "budget-exceeded" },
    usage: { cost: 0.9 },
  });
  expect(model.requests).toHaveLength(3);
});

test("a call that does not fit waits for those in flight to give back what they did not use", async () => {
  const result = await run(graph(fanOut(10), priced({ max_cost: 0.7 })), "go", { providers: [slowly(100)] });
  expect(result).toMatchObject({
    ok: true,
    usage: { modelCalls: 10, cost: 0.3, inputTokens: 100, outputTokens: 1000 },
  });
});

test("a call that was never answered stays spent", async () => {
  const model = provider((_, signal) => untilAborted(signal));
  const result = await run(
    graph({ it: { type: "agent", prompt: "x", timeout: 0.01, retry: 9 } }, priced({ max_cost: 0.7 })),
    "go",
    { providers: [model] },
  );
  expect([result.error.code, model.requests.length]).toEqual(["budget-exceeded", 2]);
});

test("an unpriced model is never counted as free", async () => {
  const model = provider(["ok"]);
  const source = (limits) =>
    graph({ it: { type: "agent", prompt: "x", on_failure: "skip" } }, { ...onTestModel, limits });
  await expect(run(source({ max_cost: 100 }), "go", { providers: [model] })).rejects.toMatchObject({
    diagnostics: [{ code: "unpriced-model" }],
  });
  const priced = { ...source({ max_cost: 100 }), defaults: { model: "openai/gpt-4o-mini" } };
  const replaced = await run(priced, "go", { providers: [model], model: "test/model" });
  expect(replaced.error.code).toBe("unpriced-model");
  expect(model.requests).toEqual([]);
  expect((await run(source({}), "go", { providers: [model] })).usage.cost).toBe(null);
});

test("cost follows input, cached and output prices, by node", async () => {
  const models = { m: { model: "test/model", price: { input: 2, cached_input: 1, output: 10 } } };
  const nodes = {
    one: { type: "agent", prompt: "x", model: "test/model", next: "all" },
    ...fanOut(2, { model: "m" }),
  };
  const result = await run(graph(nodes, { models }), "go", {
    providers: [provider(["ok"], { inputTokens: 1000, cachedTokens: 400, outputTokens: 100 })],
  });
  expect(result.usage.cost).toBe(0.0078);
  expect(costliest(result, 1)).toEqual([
    { node: "all", modelCalls: 2, inputTokens: 2000, outputTokens: 200, cost: 0.0052 },
  ]);
});

test("max_tokens reserves a token for each byte of the request", async () => {
  const source = graph(
    { it: { type: "agent", prompt: "{{ input.task }}", max_tokens: 100 } },
    { ...onTestModel, limits: { max_tokens: 1000 } },
  );
  expect((await run(source, "a".repeat(500), { providers: [provider(["ok"])] })).ok).toBe(true);
  expect((await run(source, "語".repeat(500), { providers: [provider(["ok"])] })).error.message).toContain(
    "limits.max_tokens",
  );
});

test("a handler cannot hide a spent budget", async () => {
  const work = (_, context) => context.model("x").catch(() => "fine");
  const source = graph(
    { work: { type: "code", max_turns: 1 } },
    { ...onTestModel, limits: { max_model_calls: 0 } },
  );
  expect((await run(source, "go", { providers: [provider(["ok"])], handlers: { work } })).error.code).toBe(
    "budget-exceeded",
  );
});

test("units and steps are counted at any depth", async () => {
  const nodes = {
    child: {
      type: "graph",
      nodes: fanOut(3, { type: "transform", prompt: undefined, value: 1, units: 0.1 }),
    },
  };
  const status = async (limits) => (await run(graph(nodes, { limits }), "go")).status;
  expect(
    await Promise.all(
      [{ max_units: 0.3 }, { max_units: 0.29 }, { max_steps: 5 }, { max_steps: 4 }].map(status),
    ),
  ).toEqual(["ok", "failed", "ok", "failed"]);
});

test("max_seconds stops work in flight, and leaves out pauses", async () => {
  const runtime = createRuntime({ handlers: { hang: (_, { signal }) => untilAborted(signal) } });
  const hung = await runtime.run(
    graph({ hang: { type: "code", on_failure: "skip" } }, { limits: { max_seconds: 0.02 } }),
    "go",
  );
  expect(hung.error.code).toBe("budget-exceeded");
  const { id } = await runtime.run(graph({ ask: { type: "human" } }, { limits: { max_seconds: 1 } }), "go");
  await sleep(1100);
  expect((await runtime.resume(id, { answer: {} })).ok).toBe(true);
});

test("max_parallel holds over models and tools, and nesting under one slot cannot deadlock", async () => {
  let [inside, most] = [0, 0];
  const occupy = async (value) => {
    most = Math.max(most, ++inside);
    await sleep(2);
    inside--;
    return value;
  };
  const model = provider(({ messages }) => occupy(messages.length === 1 ? calls(["t"], ["t"]) : "ok"));
  const nodes = {
    outer: { type: "map", over: [1, 2], each: { type: "graph", nodes: fanOut(3, { tools: "t" }) } },
  };
  for (const max_parallel of [1, 4]) {
    most = 0;
    const result = await run(
      graph(nodes, { ...onTestModel, tools: { t: {} }, limits: { max_parallel } }),
      "go",
      { providers: [model], tools: [tool("t", () => occupy(1))] },
    );
    expect([result.ok, most]).toEqual([true, max_parallel]);
  }
});

test("a retryable error that may have been billed is counted, and its reservation stays spent", async () => {
  const model = provider([new ProviderError("lost", "Lost.", { retryable: true, unbilled: false }), "late"]);
  const nodes = { a: { type: "agent", prompt: "x", model: "test/model", max_tokens: 1000, retry: 1 } };
  const result = await run(graph(nodes, { limits: { max_tokens: 1500 } }), "go", { providers: [model] });
  expect(result).toMatchObject({ error: { code: "budget-exceeded" }, usage: { modelCalls: 1 } });
  expect(model.requests).toHaveLength(1);
});

test.each([
  ["quota-spent", "quota-spent"],
  ["ECONNRESET", "model-failed"],
])("a provider's plain error with the code %s fails the run with %s", async (code, expected) => {
  const providers = [provider([Object.assign(new Error("No."), { code })])];
  const nodes = { a: { type: "agent", prompt: "x", model: "test/model" } };
  expect((await run(graph(nodes), "go", { providers })).error).toMatchObject({ code: expected });
});

test("a call that a crash lost is reported apart from the cost, at its worst case", async () => {
  const store = memoryStore();
  const first = createRuntime({
    store,
    providers: [provider((_request, signal) => Promise.all([untilAborted(signal), first.close()]))],
  });
  const source = graph({ a: { type: "agent", prompt: "x" } }, priced({ max_cost: 1 }));
  await expect(first.run(source, "go", { id: "r" })).rejects.toMatchObject({ code: "closed" });
  const second = createRuntime({
    store,
    providers: [provider(["hi"], { inputTokens: 1, outputTokens: 100 })],
  });
  expect((await second.resume("r")).usage).toMatchObject({
    modelCalls: 2,
    cost: 0.03,
    unreported: { calls: 1, cost: 0.3 },
  });
  expect((await second.run(source, "go")).usage).not.toHaveProperty("unreported");
});
