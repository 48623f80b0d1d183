import { writeFileSync } from "node:fs";
import { createRuntime, load, run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { folder, graph, onTestModel, provider } from "./support.ts";

const ask = (rest = {}) => ({ type: "agent", prompt: "Well?", ...rest });

describe("limits", () => {
  const source = graph(
    { a: ask({ next: "b" }), b: ask({ pause: "before", next: "c" }), c: ask() },
    { ...onTestModel, limits: { max_model_calls: 2 } },
  );

  test.each([
    [{ max_model_calls: 1 }, 1],
    [{ maxModelCalls: 1 }, 1],
    [{ max_model_calls: 99 }, 2],
    [{ max_steps: 1 }, 1],
  ])("%j allows %i calls, also after a resume and in a fork", async (limits, most) => {
    const model = provider(["Fine."]);
    const runtime = createRuntime({ providers: [model] });
    const finish = async ({ id }) => (await runtime.resume(id)).error?.code;
    const first = await runtime.run(source, "go", { limits });
    expect([await finish(first), model.requests.length]).toEqual(["budget-exceeded", most]);
    await finish(await runtime.fork(first.id, { from: "a", limits: { max_parallel: 1 } }));
    expect(model.requests).toHaveLength(2 * most);
  });

  test.each([
    [{ max_costs: 1 }, 'Did you mean "max_cost"'],
    [{ max_cost: "1" }, "limits.max_cost must be a number"],
    [{ max_cost: Number.NaN }, "limits.max_cost must be a number"],
    [{ max_parallel: 0 }, "a whole number from 1"],
    [5, "must be an object"],
  ])("%j is refused", async (limits, message) => {
    await expect(run(source, "go", { limits })).rejects.toThrow(message);
  });
});

test("an option that would not be followed is refused, with a suggestion", async () => {
  const source = graph({ a: { type: "output", pause: "before" } });
  const runtime = createRuntime();
  const { id } = await runtime.run(source, "go");
  const refusals = [
    [() => run(source, "go", { threadId: "t" }), '"thread"'],
    [() => runtime.run(source, "go", { store: {} }), 'no option "store"'],
    [() => runtime.stream(source, "go", { dryrun: true }).next(), '"dryRun"'],
    [() => runtime.resume(id, { anwser: "yes" }), '"answer"'],
    [() => runtime.resume(id, { limits: {} }), 'no option "limits"'],
    [() => runtime.fork(id, { from: "a", thread: "t" }), 'no option "thread"'],
    [() => runtime.cancel(id, { force: true }), 'no option "force"'],
    [() => runtime.get(id, { upto: 1 }), '"upTo"'],
    [() => load(source, { format: [] }), '"formats"'],
    [async () => createRuntime({ provider: [] }), '"providers"'],
  ];
  for (const [call, message] of refusals) await expect(call()).rejects.toThrow(message);
  expect(await runtime.list()).toMatchObject([{ id, status: "paused" }]);
});

describe("an idempotent start", () => {
  const saying = (value, rest = {}) =>
    graph({ a: { type: "output", value } }, { vars: { to: "a" }, ...rest });
  const first = { id: "r", idempotent: true, vars: { to: "staging" }, model: "test/one" };
  const started = async (source) => {
    const runtime = createRuntime({ providers: [provider([""])] });
    await runtime.run(source, "go", first);
    return runtime;
  };

  test.each([
    ["vars", saying("first"), { vars: { to: "live" } }],
    ["no vars", saying("first"), { vars: undefined }],
    ["a model", saying("first"), { model: "test/two" }],
    ["limits", saying("first"), { limits: { max_steps: 5 } }],
    ["a mock", saying("first"), { mock: {} }],
    ["a text", saying("second"), {}],
  ])("that differs by %s is a conflict", async (_, source, options) => {
    const runtime = await started(saying("first"));
    await expect(runtime.run(source, "go", { ...first, ...options })).rejects.toMatchObject({
      code: "run-exists",
    });
    expect((await runtime.run(saying("first"), { task: "go" }, first)).output).toBe("first");
  });

  test("gives the first run after its file was edited, even so that it would refuse the request", async () => {
    const path = folder({ "g.graph.json": saying("first") })("g.graph.json");
    const runtime = await started(path);
    writeFileSync(
      path,
      JSON.stringify(saying("second", { name: "other", vars: {}, input: { n: "number" } })),
    );
    expect((await runtime.run(path, "go", first)).output).toBe("first");
  });
});
