import { readdirSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { assertOk, createRuntime, GraphError, load, memoryStore, run } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { folder, graph, latch, provider, untilAborted } from "./support.ts";

const echo = graph({ done: { type: "output", value: "{{ input }}" } });

describe("load", () => {
  test("takes a name, a path, a URL, text, an object or a loaded graph", async () => {
    const path = folder({ "echo.graph.yaml": echo, "listed/other.graph.yml": echo });
    vi.stubEnv("GRAPH_PATH", path("listed"));
    const loaded = await load(echo);
    const sources = [
      "echo",
      "other",
      path("echo.graph.yaml"),
      pathToFileURL(path("echo.graph.yaml")),
      JSON.stringify(echo),
      "graph: 1\nnodes: { done: { type: output, value: '{{ input }}' } }",
      echo,
      loaded,
    ];
    for (const source of sources)
      expect((await run(source, "hi", { searchPaths: [path()] })).output).toEqual({ task: "hi" });
    vi.unstubAllEnvs();
    expect(await load(loaded)).toBe(loaded);
    expect(readdirSync(path()).sort()).toEqual(["echo.graph.yaml", "listed"]);
  });

  test("reads through the function that it is given", async () => {
    const files = {
      "flows/a.yaml": JSON.stringify(graph({ child: { type: "graph", file: "b.yaml" } })),
      "flows/b.yaml": JSON.stringify(echo),
    };
    expect((await run("flows/a.yaml", "hi", { read: (path) => files[path] })).output).toEqual({ task: "hi" });
  });

  test("says what is wrong with a file", async () => {
    const path = folder({
      "review.graph.yaml": echo,
      "wide.yaml": Buffer.from("\uFEFFgraph: 1", "utf16le"),
      "bad.yaml": "graph: 1\nnodes:\n  a: { type: output, next: b }\n",
    });
    await expect(load("reveiw", { searchPaths: [path()] })).rejects.toMatchObject({
      code: "missing-file",
      message: expect.stringContaining('Did you mean "review"'),
    });
    await expect(load(path("wide.yaml"))).rejects.toThrow("not UTF-8");
    const error = await load(path("bad.yaml")).catch((thrown) => thrown);
    expect(GraphError.is(error)).toBe(true);
    expect(JSON.parse(JSON.stringify(error))).toMatchObject({
      code: "invalid-graph",
      diagnostics: [{ code: "unknown-node", line: 3 }],
    });
  });
});

describe("input", () => {
  const input = { count: "integer", "tags?": ["string"], level: { type: "low|high", default: "low" } };
  const start = (given, options?) => run({ ...echo, input, vars: { tone: "dry" } }, given, options);

  test("gets its defaults, and text fills the one required field", async () => {
    expect((await start("3")).output).toEqual({ count: 3, level: "low" });
  });

  test.each([
    [{ count: "3" }, '"count" must be of type integer, but is the text "3".'],
    [{}, '"count" is missing.'],
    [{ count: 1, tag: [] }, '"tag" is not a known field. Did you mean "tags"?'],
    [{ count: 1, tags: [1] }, '"tags.0" must be of type string, but is the number 1.'],
    [{ count: 1, level: "mid" }, '"level" must be one of low, high, but is the text "mid".'],
  ])("%j is refused", async (given, problem) => {
    await expect(start(given)).rejects.toMatchObject({
      code: "invalid-input",
      message: `The input does not fit. ${problem}`,
    });
  });

  test("an unknown variable is refused", async () => {
    await expect(start("3", { vars: { tnoe: "warm" } })).rejects.toThrow('Did you mean "tone"');
  });
});

test("a listener that throws or rejects never fails a run", async () => {
  const heard = [];
  const listeners = [
    () => assertOk({}),
    () => Promise.reject(new Error("no")),
    ({ event }, { id }) => heard.push(`${id} ${event}`),
  ];
  expect((await createRuntime({ listeners }).run(echo, "go", { id: "r" })).ok).toBe(true);
  expect(heard).toEqual(["r run_start", "r start", "r result", "r done", "r run_end"]);
});

test("a result survives JSON, and assertOk throws its error", async () => {
  const failed = await run(graph({ stop: { type: "output", fail: "No." } }), "go");
  expect(JSON.parse(JSON.stringify(failed))).toStrictEqual(failed);
  expect(() => assertOk(failed)).toThrow(
    expect.objectContaining({ code: "graph-failed", message: "stop: No." }),
  );
});

test("a wrong call rejects with a code", async () => {
  const runtime = createRuntime();
  await runtime.run(echo, "go", { id: "r" });
  await expect(runtime.run(echo, "go", { id: "r" })).rejects.toMatchObject({ code: "run-exists" });
  await expect(runtime.run(echo, "go", { id: "" })).rejects.toMatchObject({ code: "invalid-call" });
  for (const method of ["get", "events", "resume", "cancel"])
    await expect(runtime[method]("nope")).rejects.toMatchObject({ code: "unknown-run" });
  expect(() => createRuntime({ providers: [{ apiVersion: 2, name: "x", stream() {} }] })).toThrow(
    "apiVersion: 1",
  );
});

test("close stops a run in progress so that it can be resumed", async () => {
  const store = memoryStore();
  const began = latch();
  const first = createRuntime({
    store,
    handlers: {
      work: (_, { signal }) => {
        began.open();
        return untilAborted(signal);
      },
    },
  });
  const running = first.run(graph({ work: { type: "code" } }), "go", { id: "r" }).catch(({ code }) => code);
  await began.opened;
  await first.close();
  expect(await running).toBe("closed");
  expect((await createRuntime({ store, handlers: { work: () => "second" } }).resume("r")).output).toBe(
    "second",
  );
});

test("nothing starts before the result that it depends on is stored, and a store that breaks rejects the run", async () => {
  const store = memoryStore();
  const append = store.append.bind(store);
  store.append = async (lease, length, events, changes) => {
    if (events.some(({ event }) => event === "result")) throw new GraphError("store-full", "Full.");
    append(lease, length, events, changes);
  };
  const second = vi.fn();
  const runtime = createRuntime({ store, handlers: { first: () => 1, second } });
  await expect(
    runtime.run(graph({ first: { type: "code", next: "second" }, second: { type: "code" } }), "go"),
  ).rejects.toMatchObject({ code: "store-full" });
  expect(second).not.toHaveBeenCalled();
});

test.each([
  ["tset/x", "unknown-provider"],
  ["smal", "unknown-model"],
  ["test/", "unknown-model"],
])("the model %s is refused before anything runs", async (model, code) => {
  const runtime = createRuntime({ providers: [provider(["hi"])] });
  const source = graph({ a: { type: "agent", prompt: "x" } }, { models: { small: "test/s" } });
  await expect(runtime.run(source, "go", { model })).rejects.toMatchObject({ code });
  expect(await runtime.list()).toEqual([]);
  expect((await runtime.run(source, "go", { model: "small" })).output).toBe("hi");
});

test("the same graph in two folders runs each folder's own code, after a resume too", async () => {
  const source = graph({ a: { type: "code", run: "./a.mjs#a", pause: "before" } });
  const runtime = createRuntime();
  for (const name of ["first", "second"]) {
    const path = folder({ "g.graph.json": source, "a.mjs": `export const a = () => "${name}";` });
    const { id } = await runtime.run(path("g.graph.json"), "go");
    expect((await runtime.resume(id)).output).toBe(name);
  }
});

test("changing an event does not change the journal", async () => {
  const runtime = createRuntime({ listeners: [(event) => Object.assign(event, { value: "heard" })] });
  const { id } = await runtime.run(graph({ a: { type: "transform", value: 1 } }), "go");
  for (const event of await runtime.events(id)) Object.assign(event, { value: "read" });
  expect((await runtime.get(id)).output).toBe(1);
});

test("a condition that is unknown or of the wrong type is refused, and prunes nothing", async () => {
  const runtime = createRuntime();
  const result = await runtime.run(echo, "go");
  const refusal = { code: "invalid-call" };
  for (const filter of [{ id: "x" }, { limit: 1 }, { before: "30d" }, { status: "done" }, "x", null])
    await expect(runtime.prune(filter)).rejects.toMatchObject(refusal);
  for (const filter of [{ limit: -1 }, { thread: 7 }, { before: 1 }])
    await expect(runtime.list(filter)).rejects.toMatchObject(refusal);
  await expect(runtime.resume(result)).rejects.toMatchObject(refusal);
  expect(await runtime.list({ status: undefined, limit: Infinity })).toHaveLength(1);
});

test("a result that is not ok has an error, which stays out of its JSON until the run has ended", async () => {
  const runtime = createRuntime();
  const paused = await runtime.run(graph({ ask: { type: "human", prompt: "Well?" } }), "go");
  for (const result of [paused, await runtime.get(paused.id)]) {
    expect(result.error).toEqual({ code: "paused", message: `Run "${paused.id}" is still paused.` });
    expect(JSON.parse(JSON.stringify(result))).not.toHaveProperty("error");
  }
  expect((await runtime.get(paused.id, { upTo: 1 })).error.code).toBe("running");
  expect({ ...(await runtime.cancel(paused.id)) }.error.code).toBe("cancelled");
});
