import { createRuntime, load, memoryStore, run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { simulatedRuntime } from "../../../plugins/temporal/test/simulated.ts";
import { folder, graph, provider, random, sleep, untilAborted } from "./support.ts";

const priced = {
  models: { priced: { model: "test/model", price: { input: 0, output: 1e6 } } },
  defaults: { model: "priced", max_tokens: 5 },
};
const ASK = { type: "agent", prompt: "{{ item }}", units: 1 };
const mapOf = (count, each) => ({ all: { type: "map", over: `{{ range(${count}) }}`, each } });
const CALLS = {
  child: { type: "graph", file: "./inner.graph.yaml", with: {} },
  tool: { type: "tool", tool: "inner", with: {} },
};

const project = (nodes, inner, limits, rest = {}) =>
  folder({
    "main.graph.yaml": graph(nodes, {
      ...priced,
      tools: { inner: { graph: "./inner.graph.yaml" } },
      ...rest,
    }),
    "inner.graph.yaml": graph(inner, { name: "inner", description: "Works.", input: {}, limits }),
  })("main.graph.yaml");

describe.each(Object.entries(CALLS))("the limits in the file of a %s", (_, call) => {
  test.each([
    [{ max_cost: 12 }, 2],
    [{ max_model_calls: 2 }, 2],
    [{ max_tokens: 1 }, 0],
    [{ max_steps: 3 }, 2],
    [{ max_units: 2 }, 2],
  ])("hold: %o", async (limits, most) => {
    const model = provider(["done"]);
    const file = project({ call: { ...call, on_failure: "skip" } }, mapOf(6, ASK), limits);
    const { error } = await run(file, "", { providers: [model] });
    expect(error).toMatchObject({ code: "budget-exceeded", message: expect.stringContaining('"inner"') });
    expect(model.requests.length).toBeLessThanOrEqual(most);
  });

  test("count for each call by itself, and never raise the root's", async () => {
    const outcome = (rest) =>
      run(project(mapOf(3, call), mapOf(2, ASK), { max_model_calls: 2 }, rest), "", {
        providers: [provider(["done"])],
      });
    expect(await outcome({})).toMatchObject({ ok: true, usage: { modelCalls: 6 } });
    expect(await outcome({ limits: { max_model_calls: 1 } })).toMatchObject({
      error: { code: "budget-exceeded" },
      usage: { modelCalls: 1 },
    });
  });

  test("stop it after max_seconds", async () => {
    const file = project({ call }, { work: { type: "code" } }, { max_seconds: 0.02 });
    const { error } = await run(file, "", { handlers: { work: (_, { signal }) => untilAborted(signal) } });
    expect(error?.code).toBe("timeout");
  });
});

test.each(["here", "on workers"])(
  "max_parallel holds in each call, and the calls overlap: %s",
  async (where) => {
    const inFlight = { a: 0, b: 0 };
    const seen = new Set<string>();
    const model = provider(async ({ messages: [{ content }] }) => {
      inFlight[content]++;
      seen.add(`${inFlight.a} ${inFlight.b}`);
      await sleep(20);
      inFlight[content]--;
      return "done";
    });
    const each = { ...CALLS.child, with: { task: "{{ item }}" } };
    const file = folder({
      "main.graph.yaml": graph({ both: { type: "map", over: ["a", "b"], each } }, priced),
      "inner.graph.yaml": graph(mapOf(3, { ...ASK, prompt: "{{ input.task }}" }), {
        limits: { max_parallel: 1 },
      }),
    })("main.graph.yaml");
    const options = { providers: [model], store: memoryStore() };
    const tally = { workflows: 0, activities: 0, losses: 0 };
    const runtime =
      where === "here" ? createRuntime(options) : simulatedRuntime(options, random(1), {}, tally);
    expect(await runtime.run(file, "")).toMatchObject({ ok: true, usage: { modelCalls: 6 } });
    expect([...seen].filter((counts) => /[2-9]/.test(counts))).toEqual([]);
    if (where === "here") expect(seen).toContain("1 1");
  },
);

test("what a call has spent still counts after a pause", async () => {
  const inner = {
    first: { type: "agent", prompt: "One.", next: "check" },
    check: { type: "human", next: { go: "second" } },
    second: { type: "agent", prompt: "Two." },
  };
  const options = { providers: [provider(["done"])], store: memoryStore() };
  const { id } = await createRuntime(options).run(
    project({ call: CALLS.child }, inner, { max_model_calls: 1 }),
    "",
  );
  const { error } = await createRuntime(options).resume(id, { answer: "go" });
  expect(error).toMatchObject({ code: "budget-exceeded", node: "call/second" });
});

test("a child's max_cost needs a price for its own models alone", async () => {
  const unpriced = { type: "agent", prompt: "Go.", model: "test/other" };
  await expect(load(project({ call: CALLS.child }, { ask: unpriced }, { max_cost: 9 }))).rejects.toThrow(
    /max_cost cannot hold for "test\/other"/,
  );
  const file = project({ ask: { ...unpriced, next: "call" }, call: CALLS.child }, mapOf(1, ASK), {
    max_cost: 9,
  });
  const providers = [provider(["done"])];
  expect((await run(file, "", { providers })).ok).toBe(true);
  expect((await run(file, "", { providers, model: "test/other" })).error?.code).toBe("unpriced-model");
});
