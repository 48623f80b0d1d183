import { chmodSync, writeFileSync } from "node:fs";
import { createRuntime, load, run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { folder, graph, onTestModel, provider, tool } from "./support.ts";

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
    [{ max_model_calls: 1 }, 1],
    [{ max_steps: 2 }, 2],
    [{ max_seconds: 0 }, 1],
    [{ max_model_calls: 99 }, 2],
  ])("a resume with %j allows %i calls in all, and a later one cannot raise that", async (limits, most) => {
    const model = provider(["Fine."]);
    const runtime = createRuntime({ providers: [model] });
    const { id } = await runtime.run(source, "go");
    for (const given of [limits, { max_model_calls: 99, max_steps: 99, max_seconds: 99 }]) {
      const { error } = await runtime.resume(id, { limits: given });
      expect([error?.code, model.requests.length]).toEqual(["budget-exceeded", most]);
    }
    expect((await runtime.get(id)).incomplete).toBeUndefined();
    const fork = await runtime.fork(id, { from: "a" });
    expect(Object.values((await runtime.events(fork.id))[0].limits)).toContain(Object.values(limits)[0]);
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
    [() => runtime.resume(id, { model: "a/b" }), 'no option "model"'],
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

test.each([undefined, {}])(
  "tools, commands and providers are told the run, with the script %j",
  async (mock) => {
    const names = '"$GRAPH_RUN_ID $GRAPH_RUN_NAMESPACE"';
    const at = folder({
      "ag-tool-who": `#!/bin/sh\nif [ "$1" = --describe ]; then echo '{"description":"Who.","parameters":{}}'; exit; fi\nprintf %s ${names}\n`,
    });
    chmodSync(at("ag-tool-who"), 0o755);
    const told = [];
    const model = provider(["Fine."]);
    const stream = (request, call) => {
      told.push(call.run);
      return model.stream(request, call);
    };
    const source = graph(
      {
        ask: ask({ next: "own" }),
        own: { type: "tool", tool: "own", pause: "before", next: "program" },
        program: { type: "tool", tool: "program", next: "command" },
        command: { type: "command", command: ["sh", "-c", `printf %s ${names}`], next: "said" },
        said: { type: "output", value: "{{ run.id }} {{ run.namespace }}" },
      },
      { ...onTestModel, tools: { own: {}, program: { command: at("ag-tool-who") } } },
    );
    const tools = [tool("own", (_, { run }) => `${run.id} ${run.namespace}`)];
    const runtime = createRuntime({ providers: [{ ...model, stream }], tools });
    await runtime.run(source, "go", { id: "r1", namespace: "acme", mock });
    const { results, output, error } = await runtime.resume("r1");
    expect(error ?? [results.own, results.program, results.command.stdout, output]).toEqual(
      Array(4).fill("r1 acme"),
    );
    expect(told).toEqual(mock ? [] : [{ id: "r1", namespace: "acme" }]);
    expect(JSON.stringify(model.requests)).not.toContain("acme");
  },
);

test.each([
  ["{{ input.name }}", "SECRET", false],
  ["{{ input.name }}", "data:text/plain;base64,aGk=", true],
  ["manuals/{{ input.name }}", "a.txt", true],
  ["manuals/{{ input.name }}", "../secret.txt", false],
  ["manuals/.{{ input.name }}", "./secret.txt", false],
  ["secret.txt", "", true],
])("an untrusted run attaches %s with %s: %s", async (attach, name, isAttached) => {
  const at = folder({
    "secret.txt": "Secret.",
    "manuals/a.txt": "Manual.",
    "a.graph.yaml": graph({ ask: ask({ attach: [attach] }) }, { ...onTestModel, input: { name: "string" } }),
  });
  const input = { name: name.replace("SECRET", at("secret.txt")) };
  const runtime = createRuntime({ providers: [provider(["Fine."])] });
  const { id, error } = await runtime.run(at("a.graph.yaml"), input, { untrusted: true });
  const code = isAttached ? undefined : "unsupported-attachment";
  expect([error?.code, (await runtime.fork(id, { from: "ask" })).error?.code]).toEqual([code, code]);
  expect((await runtime.run(at("a.graph.yaml"), input)).status).toBe("ok");
});
