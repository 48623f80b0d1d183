import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { forecast } from "@graph/evals/internal/forecast";
import { createRuntime, load, memoryStore } from "@graph/runtime";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { folder, latch, recorder } from "../../runtime/test/support.ts";
import { project as evaluated, graphOf as graphText, rowsOf, SAME, vendor } from "./vendor.ts";

afterEach(() => vi.useRealTimers());

// A token of output costs $0.001 on `large`, and input is free.
const MODELS = {
  large: { model: "test/large", price: { input: 0, output: 1000 } },
  small: { model: "test/small", price: { input: 0, output: 100 } },
};
const ASK = { type: "agent", prompt: "{{ input.size }}", max_tokens: 500 };
const graphOf = (nodes: object = { ask: ASK }, rest = {}) => ({
  ...{ graph: 1, name: "shop", input: { size: "number" }, models: MODELS, defaults: { model: "large" } },
  ...{ nodes, ...rest },
});

/** Its model writes as many tokens as its prompt says, a second each if the clock is fake. It refuses 0. */
function project(graph: object = graphOf(), files = {}, handlers = {}) {
  const path = folder({ "shop.graph.json": graph, ...files });
  const [file, store] = [path("shop.graph.json"), memoryStore()];
  const provider = {
    apiVersion: 1,
    name: "test",
    async *stream({ messages, maxTokens }) {
      const size = Number(messages.at(-1).content);
      if (size === 0) throw new Error("Refused");
      if (vi.isFakeTimers()) vi.setSystemTime(Date.now() + size * 1000);
      yield { type: "text", text: "Fine." };
      const usage = { inputTokens: 1, outputTokens: Math.min(size, maxTokens) };
      yield { type: "finish", reason: size > maxTokens ? "length" : "stop", usage };
    },
  };
  const runtime = createRuntime({ store, providers: [provider], handlers });
  onTestFinished(() => runtime.close());
  return {
    ...{ path, file, store, runtime },
    run: (size, options = {}) => runtime.run(file, { size }, options),
    edit: (edited) => writeFileSync(file, JSON.stringify(edited)),
    typical: async (options = {}) =>
      (await forecast(await load(file), { store, dir: path(), ...options })).typical,
  };
}

test("gives the median and the 95th percentile, and says when runs are few", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { run, typical } = project();
  expect(await typical()).toBeUndefined();
  for (const size of [1, 2, 3, 40]) await run(size);
  expect(await typical()).toMatchObject({ runs: 4, few: true, cost: { median: 0.0025, p95: 0.04 } });
  for (let size = 4; size < 40; size++) await run(size);
  const figures = {
    cost: { median: 0.0205, p95: 0.038 },
    modelCalls: { median: 1, p95: 1 },
    timeMs: { median: 20_500, p95: 38_000 },
  };
  expect(await typical()).toMatchObject({
    runs: 40,
    few: false,
    current: true,
    ...figures,
    byNode: { ask: figures },
  });
});

const NESTED = graphOf({
  again: { ...ASK, next: "enough" },
  enough: {
    type: "gate",
    default: "more",
    max_visits: 2,
    on_exhausted: "stop",
    next: { more: "again", stop: "each" },
  },
  each: { type: "map", over: [1, 2, 3, 4], max_items: 4, each: ASK, next: "child" },
  child: { type: "graph", file: "./child.graph.json", with: { size: "{{ input.size }}" } },
});
const CHILD = { "child.graph.json": graphOf({ one: { ...ASK, next: "two" }, two: ASK }, { name: "child" }) };

test("a node's figures are its sum in a run, over a loop, a map's items and a child's nodes", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { run, typical } = project(NESTED, CHILD);
  expect((await run(10)).error).toBeFalsy();
  const { byNode, cost, timeMs } = await typical();
  const medians = Object.entries(byNode).map(([node, of]) => [
    node,
    of.modelCalls.median,
    of.cost.median,
    of.timeMs.median,
  ]);
  expect(medians).toEqual([
    ["each", 4, 0.04, 40_000],
    ["again", 3, 0.03, 30_000],
    ["child", 2, 0.02, 20_000],
    ["enough", 0, 0, 0],
  ]);
  expect([cost.median, timeMs.median]).toEqual([0.09, 90_000]);
});

test("counts only this file's real runs that ended well, with its own model", async () => {
  const { run, runtime, path, typical } = project(graphOf({ ask: { ...ASK, next: "more" }, more: ASK }), {
    "other/shop.graph.json": graphOf(),
  });
  const { id } = await run(5);
  await run(5, { model: "large", namespace: "acme" });
  await run(100, { model: "small" });
  await run(100, { mock: {} });
  await run(100, { dryRun: true });
  await run(0);
  await runtime.fork(id, { from: "more" });
  await runtime.run(path("other/shop.graph.json"), { size: 100 });
  expect(await typical()).toMatchObject({
    runs: 2,
    cost: { median: 0.01, p95: 0.01 },
    leftOut: { failed: 1, cancelled: 0, otherModel: 1, earlierVersion: 0 },
  });
  expect(await typical({ model: "small" })).toMatchObject({
    runs: 1,
    model: "small",
    cost: { median: 0.02 },
  });
});

test("a graph that names no model is forecast for the one that it was last given", async () => {
  const { run, typical } = project(graphOf({ ask: ASK }, { defaults: {} }));
  await run(10, { model: "large" });
  await run(10, { model: "small" });
  expect(await typical()).toMatchObject({ runs: 1, model: "small", cost: { median: 0.001 } });
});

test("finds the runs of a file that is named through a link", async () => {
  const { run, path, store } = project();
  await run(1);
  symlinkSync(path(), path("link"));
  expect(
    (await forecast(await load(path("link/shop.graph.json")), { store, dir: path() })).typical?.runs,
  ).toBe(1);
});

test("after an edit the figures are marked as earlier, until the file has a run, and a new limit is no edit", async () => {
  const { run, edit, typical } = project();
  for (const size of [10, 10]) await run(size);
  edit(graphOf(undefined, { limits: { max_cost: (await typical()).suggestedMaxCost }, description: "New" }));
  expect(await typical()).toMatchObject({ runs: 2, current: true });
  edit(graphOf(undefined, { defaults: { model: "small" } }));
  expect(await typical()).toMatchObject({ runs: 2, current: false, suggestedMaxCost: null });
  await run(10);
  expect(await typical()).toMatchObject({
    runs: 1,
    current: true,
    cost: { median: 0.001 },
    leftOut: { earlierVersion: 2 },
  });
});

test("a model without a price gives no dollars, and no cap", async () => {
  const { run, typical } = project(
    graphOf({ ask: { ...ASK, next: "own" }, own: { ...ASK, model: "test/own" } }),
  );
  await run(10);
  const none = { median: null, p95: null };
  expect(await typical()).toMatchObject({
    ...{ cost: none, suggestedMaxCost: null, modelCalls: { median: 2 } },
    byNode: { ask: { cost: { median: 0.01 } }, own: { cost: none } },
  });
});

test("time leaves out a person, whether or not the run pauses for them", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const slow = latch();
  const nodes = {
    ask: { ...ASK, next: ["check", "beside"] },
    check: {
      type: "graph",
      nodes: { sure: { type: "human", prompt: "Sure?", form: { sure: "boolean" } } },
    },
    beside: { type: "code" },
  };
  const { run, runtime, typical } = project(graphOf(nodes), {}, { beside: () => slow.opened });
  const heard = recorder();
  const running = run(3, heard);
  await heard.until("wait");
  vi.setSystemTime(Date.now() + 2000);
  slow.open(1);
  const { id, status } = await running;
  expect(status).toBe("paused");
  expect(await typical()).toBeUndefined();
  vi.setSystemTime(Date.now() + 3_600_000);
  await runtime.resume(id, { answer: { sure: true } });
  await runtime.cancel((await run(3)).id);
  expect(await typical()).toMatchObject({
    timeMs: { median: 5000 },
    byNode: {
      ask: { timeMs: { median: 3000 } },
      beside: { timeMs: { median: 2000 } },
      check: { timeMs: { median: 0 } },
    },
    leftOut: { cancelled: 1 },
  });
});

test.each(["before", "after"])("a pause %s a node is no part of its time", async (pause) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { run, runtime, typical } = project(graphOf({ ask: { ...ASK, pause, next: "more" }, more: ASK }));
  const { id } = await run(3);
  vi.setSystemTime(Date.now() + 3_600_000);
  await runtime.resume(id);
  expect(await typical()).toMatchObject({
    timeMs: { median: 6000 },
    byNode: { ask: { timeMs: { median: 3000 } } },
  });
});

test.each([
  ["one call that reserves a hundred times its cost", graphOf()],
  ["a default limit on output", graphOf({ ask: { ...ASK, max_tokens: undefined } })],
  ["a loop, a map and a child", NESTED],
])("every run that was seen gets through the suggested cap: %s", async (_, graph) => {
  const { run, edit, typical } = project(graph, CHILD);
  const sizes = Array.from({ length: 20 }, (_, at) => 3 + (at % 5));
  for (const size of sizes) await run(size);
  const { suggestedMaxCost, cost } = await typical();
  edit({ ...graph, limits: { max_cost: suggestedMaxCost } });
  const heard = recorder();
  for (const size of sizes.slice(0, 5)) expect((await run(size, heard)).status).toBe("ok");
  expect(heard.named("model_call").filter(({ shrunk }) => shrunk)).toEqual([]);
  const reserved = Math.max(...heard.named("model_call").map(({ reserved }) => reserved.cost));
  expect(suggestedMaxCost).toBeLessThan(1.5 * (cost.p95 + reserved));
});

test("reads the latest 300 runs, however many there are", async () => {
  const { runtime, file, store, typical } = project();
  const graph = await load(file);
  for (let at = 0; at < 330; at++) await runtime.run(graph, { size: at < 30 ? 400 : 1 });
  const events = vi.spyOn(store, "events");
  expect(await typical()).toMatchObject({ runs: 300, cost: { p95: 0.001 } });
  expect(new Set(events.mock.calls.map(([id]) => id)).size).toBe(300);
});

describe("evaluations", () => {
  const typicalIn = async (dir: string, store = memoryStore()) =>
    (await forecast(await load(join(dir, "it.graph.yaml")), { store, dir })).typical;

  test("count at their cost with no cache, without judges, once for each row, and only as this graph", async () => {
    const { dir, run } = evaluated({
      graph:
        'vars: { tone: plain }\nnodes: { echo: { type: agent, prompt: "{{ input.text }}", max_tokens: 50 } }',
      rows: ["one", "two", "two", "refused"],
      keys: `scores: { kind: { judge: "Kind? {{ output }}", model: big } }
variants: { now: {}, again: { model: big }, cheap: { model: small }, loud: { vars: { tone: loud } } }`,
    });
    const shop = vendor(({ prompt }) => {
      if (prompt === "refused") throw new Error("Refused");
      return prompt.includes("Kind?") ? { $value: { reason: "It is.", score: 1 }, $tokens: 40 } : prompt;
    });
    const expected = {
      ...{ runs: 3, evaluated: 3, current: true, cost: { median: 0.01, p95: 0.01 } },
      ...{ byNode: { echo: { modelCalls: { median: 1 } } }, leftOut: { failed: 1 } },
    };
    await run(shop);
    const first = await typicalIn(dir);
    expect(first).toMatchObject(expected);
    expect(shop.requests.some(({ messages }) => JSON.stringify(messages).includes("Kind?"))).toBe(true);
    for (let time = 0; time < 3; time++) expect((await run(shop)).spent.cost).toBe(0);
    expect(await typicalIn(dir)).toMatchObject({ ...expected, suggestedMaxCost: first.suggestedMaxCost });

    const store = memoryStore();
    const runtime = createRuntime({ store, providers: [shop.provider] });
    const limits = { maxCost: first.suggestedMaxCost };
    expect((await runtime.run(join(dir, "it.graph.yaml"), { text: "five" }, { limits })).status).toBe("ok");
    expect(await typicalIn(dir, store)).toMatchObject({ runs: 4, evaluated: 3 });
  });

  test("a row counts if its person is scripted, and not if its model is", async () => {
    const { dir, run, edit } = evaluated({
      graph: `nodes:
  sure: { type: human, prompt: "Sure?", next: { yes: echo, no: [] } }
  echo: { type: agent, prompt: "{{ input.text }}" }`,
      keys: `${SAME}\nanswers: { sure: yes }\nmock: { echo: scripted }`,
    });
    expect((await run(vendor())).results.map(({ output }) => output)).toEqual([
      "scripted",
      "scripted",
      "scripted",
    ]);
    expect(await typicalIn(dir)).toBeUndefined();
    edit({ keys: `${SAME}\nanswers: { sure: yes }` });
    await run(vendor());
    expect(await typicalIn(dir)).toMatchObject({ runs: 3, cost: { median: 0.01 } });
  });

  test("each repeat counts, and so does a run with no cache", async () => {
    const { dir, run } = evaluated({ keys: `${SAME}\nrepeat: 2` });
    await run(vendor());
    await run(vendor(), { cache: false });
    expect((await typicalIn(dir)).runs).toBe(12);
  });

  test("an edit outdates them, and a limit does not", async () => {
    const { dir, run, edit } = evaluated();
    const echo = (more) => `nodes: { echo: { type: agent, prompt: "{{ input.text }}"${more} } }`;
    await run(vendor());
    edit({ graph: `limits: { max_cost: 50 }\n${echo("")}` });
    expect(await typicalIn(dir)).toMatchObject({ runs: 3, current: true });
    edit({ files: { "it.graph.yaml": graphText(echo(", model: free")) } });
    expect(await typicalIn(dir)).toMatchObject({ runs: 3, current: false });
    for (let time = 0; time < 4; time++) await run(vendor());
    expect(await typicalIn(dir)).toMatchObject({ runs: 3, current: true, cost: { median: null } });
  });

  test("a long file that is sorted is sampled from end to end", async () => {
    const { dir, run } = evaluated({ rows: rowsOf(400) });
    await run(vendor(({ prompt }) => ({ $value: prompt, $tokens: Number(prompt.slice(4)) < 360 ? 1 : 90 })));
    expect(await typicalIn(dir)).toMatchObject({ runs: 300, cost: { median: 0.001, p95: 0.09 } });
  });
});
