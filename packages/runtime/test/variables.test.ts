import { createRuntime, memoryStore } from "@graph/runtime";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { graph, provider, tool } from "./support.ts";

const [OURS, THEIRS] = ["made-up-process-key", "made-up-customer-key"];
const env = { MODEL_KEY: THEIRS };
const source = graph(
  {
    a: { type: "agent", prompt: "One.", next: "ask" },
    ask: { type: "human", prompt: "Go on?", next: { yes: "b" } },
    b: { type: "agent", prompt: "Two." },
  },
  { models: { m: { model: "test/model", api_key_env: "MODEL_KEY" } }, defaults: { model: "m" } },
);
const keysOf = ({ requests }) => requests.map(({ apiKey }) => apiKey);
const refused = { code: "missing-env", message: expect.stringContaining("MODEL_KEY") };

beforeEach(() => void vi.stubEnv("MODEL_KEY", OURS));
afterEach(() => void vi.unstubAllEnvs());

test("a run that was given a key never goes on with the process's, and keeps its wait", async () => {
  const model = provider(["Fine."]);
  const runtime = createRuntime({ providers: [model] });
  const { id } = await runtime.run(source, "go", { env });
  await expect(runtime.resume(id, { answer: "yes" })).rejects.toMatchObject(refused);
  await expect(runtime.fork(id, { from: "a" })).rejects.toMatchObject(refused);
  expect((await runtime.resume(id, { answer: "yes", env })).ok).toBe(true);
  expect(keysOf(model)).toEqual([THEIRS, THEIRS]);
});

test("envFor gives a run its variables on any host, also to take it up", async () => {
  const [store, model, asked] = [memoryStore(), provider(["Fine."]), []];
  const hanging = createRuntime({ store, providers: [provider(() => new Promise(() => {}))] });
  const onEvent = ({ event }) => event === "model_call" && hanging.close();
  await hanging.run(source, "go", { id: "r", namespace: "acme", thread: "t", env, onEvent }).catch(() => {});

  await expect(createRuntime({ store, providers: [model] }).takeUp("r")).rejects.toMatchObject(refused);
  const host = createRuntime({ store, providers: [model], envFor: async (run) => asked.push(run) && env });
  await host.takeUp("r");
  expect((await host.resume("r", { answer: "yes" })).ok).toBe(true);
  expect(keysOf(model)).toEqual([THEIRS, THEIRS]);
  expect(asked[0]).toEqual({ id: "r", graph: "test", namespace: "acme", thread: "t" });
});

test("a key that is given on a resume is the run's from then on", async () => {
  const twice = { ...source, nodes: { ...source.nodes, b: { ...source.nodes.b, pause: "before" } } };
  const runtime = createRuntime({ providers: [provider(["Fine."])] });
  const { id } = await runtime.run(twice, "go");
  await runtime.resume(id, { answer: "yes", env });
  await expect(runtime.resume(id)).rejects.toMatchObject(refused);
});

test("a provider's usual key comes from the run, if the run has it", async () => {
  const model = { ...provider(["Fine."]), keyVariable: "MODEL_KEY" };
  const runtime = createRuntime({ providers: [model] });
  const ask = (entry) =>
    graph({ a: { type: "agent", model: "m", prompt: "One." } }, { models: { m: entry } });
  await runtime.run(ask({ model: "test/model" }), "go", { env });
  await runtime.run(ask({ model: "test/model", base_url: "http://127.0.0.1:1" }), "go", { env });
  expect(keysOf(model)).toEqual([THEIRS, ""]);
});

test("a customer's key in a thread is never filled from the process", async () => {
  const state = { seen: { type: "array", reduce: "append", scope: "thread" } };
  const keeping = graph({ a: { type: "output", set: { seen: "{{ input.task }}" } } }, { state });
  const runtime = createRuntime();
  await runtime.run(keeping, THEIRS, { thread: "t", env });
  await expect(runtime.run(keeping, "next", { thread: "t" })).rejects.toMatchObject(refused);
  expect((await runtime.run(keeping, "next", { thread: "t", env })).state.seen).toEqual([THEIRS, "next"]);
});

test("a run can be cancelled without its variables, and its finally does not get the process's", async () => {
  const got = [];
  const tools = [tool("clean", (args) => got.push(args.key))];
  const cleaning = {
    ...source,
    tools: { clean: { with: { key: "${MODEL_KEY}" } } },
    finally: { type: "tool", tool: "clean" },
  };
  const warnings = [];
  const runtime = createRuntime({
    providers: [provider(["Fine."])],
    tools,
    listeners: [({ code }) => code && warnings.push(code)],
  });
  for (const options of [{}, { env }]) {
    const { id } = await runtime.run(cleaning, "go", { env });
    expect(await runtime.cancel(id, options)).toMatchObject({ status: "cancelled", waiting: [] });
  }
  expect([got, warnings]).toEqual([[THEIRS], ["cleanup-skipped"]]);
});

test("one customer's key in memory holds up no other run, which gets its name", async () => {
  const keeping = graph({
    a: { type: "transform", value: "{{ memory.last }} {{ input.task }}", remember: { key: "last" } },
  });
  const runtime = createRuntime();
  await runtime.run(keeping, THEIRS, { env });
  expect((await runtime.run(keeping, "next")).output).toBe(" ${MODEL_KEY} next");
});

test("a given variable is the run's own even if the process had the same value", async () => {
  vi.stubEnv("TENANT", "alice");
  const runtime = createRuntime();
  const { id } = await runtime.run(graph({ a: { type: "output", pause: "before" } }), "go", {
    env: { TENANT: "alice" },
  });
  await expect(runtime.resume(id)).rejects.toMatchObject({ code: "missing-env" });
});

test("a run whose envFor throws is refused, and can still be cancelled", async () => {
  const store = memoryStore();
  const { id } = await createRuntime({ store, providers: [provider(["Fine."])] }).run(source, "go", { env });
  const host = createRuntime({ store, envFor: () => Promise.reject(new Error("No such customer.")) });
  await expect(host.resume(id, { answer: "yes" })).rejects.toMatchObject({ code: "missing-env" });
  expect((await host.cancel(id)).status).toBe("cancelled");
});
