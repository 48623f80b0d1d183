import { writeFileSync } from "node:fs";
import { createRuntime, memoryStore } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { calls, folder, graph, onTestModel, provider, recorder, tool, untilAborted } from "./support.ts";

/** Handlers that list who ran, give their id, and fail while they are in `broken`. */
function tracked(...ids) {
  const ran = [];
  const broken = new Set();
  const handler =
    (id) =>
    (_, { index }) => {
      const name = index === null ? id : `${id}/${index}`;
      ran.push(name);
      if (broken.has(name)) throw new Error("broken");
      return name;
    };
  return { ran, broken, handlers: Object.fromEntries(ids.map((id) => [id, handler(id)])) };
}
const code = (next = []) => ({ type: "code", next });

describe("a failed run", () => {
  test("goes on from the failed node, however deep, and runs finally again", async () => {
    const { ran, broken, handlers } = tracked("first", "inner", "all", "last", "finally");
    const all = { type: "map", over: [0, 1, 2], max_parallel: 1, each: { type: "code" } };
    const nodes = {
      first: code("child"),
      child: { type: "graph", nodes: { inner: code("all"), all }, next: "last" },
      last: code(),
    };
    const runtime = createRuntime({ handlers });
    broken.add("all/1");
    const { id, error } = await runtime.run(graph(nodes, { finally: { type: "code" } }), "go");
    expect([error.node, ran.splice(0)]).toEqual([
      "child/all/1",
      ["first", "inner", "all/0", "all/1", "finally"],
    ]);
    expect((await runtime.resume(id)).status).toBe("failed");
    ran.length = 0;
    broken.clear();
    const result = await runtime.resume(id);
    expect(ran).toEqual(["all/1", "all/2", "last", "finally"]);
    expect(result).toMatchObject({
      status: "ok",
      results: { child: ["all/0", "all/1", "all/2"] },
      visits: { first: 1, child: 1, last: 1 },
    });
    expect(result.error).toBeUndefined();
  });

  test("takes up the work that its failure stopped, and the waits that it hid", async () => {
    const { broken, handlers } = tracked("bad");
    const slow = (_, { signal }) => (broken.size > 0 ? untilAborted(signal) : "slow");
    const nodes = {
      slow: code("join"),
      ask: { type: "human", next: "join" },
      bad: { ...code("join"), delay: 0.005 },
      join: { type: "output", value: "{{ received }}" },
    };
    const runtime = createRuntime({ handlers: { ...handlers, slow } });
    broken.add("bad");
    const { id, waiting } = await runtime.run(graph(nodes, { start: ["slow", "ask", "bad"] }), "go");
    expect(waiting).toEqual([]);
    broken.clear();
    expect((await runtime.resume(id)).waiting).toMatchObject([{ node: "ask" }]);
    expect((await runtime.resume(id, { answer: {} })).output).toEqual({ slow: "slow", ask: {}, bad: "bad" });
  });

  test("asks a model again for an answer that was unusable, and runs no tool again", async () => {
    const charge = vi.fn(() => "paid");
    const runtime = createRuntime({
      providers: [provider([calls(["charge"]), "bad", "worse", { n: 1 }])],
      tools: [tool("charge", charge)],
    });
    const source = graph(
      { it: { type: "agent", prompt: "x", tools: "charge", output: { n: "integer" } } },
      { ...onTestModel, tools: { charge: {} } },
    );
    const { id, error } = await runtime.run(source, "go");
    expect([error.code, (await runtime.resume(id)).output]).toEqual(["invalid-output", { n: 1 }]);
    expect(charge).toHaveBeenCalledTimes(1);
  });

  test("gives a map that timed out its time again, and keeps its finished items", async () => {
    const ran = [];
    const all = (_, { item, signal }) => (ran.push(item) === 2 ? untilAborted(signal) : item);
    const runtime = createRuntime({ handlers: { all } });
    const { id, error } = await runtime.run(
      graph({ all: { type: "map", over: ["a", "b"], timeout: 0.2, each: { type: "code" } } }),
      "go",
    );
    expect([error.code, (await runtime.resume(id)).output, ran]).toEqual([
      "timeout",
      ["a", "b"],
      ["a", "b", "b"],
    ]);
  });
});

test("a run whose file has changed says so and keeps its plan; a fork takes the edit", async () => {
  const source = (value) =>
    graph({
      make: { type: "transform", value, next: "ask" },
      ask: { type: "human", next: "done" },
      done: { type: "output", value: `{{ results.make }} by ${value}` },
    });
  const path = folder({ "g.graph.yaml": source("old") });
  const runtime = createRuntime();
  const { id } = await runtime.run(path("g.graph.yaml"), "go");
  const seen = recorder();
  await runtime.resume(id, seen);
  expect(seen.named("warning")).toEqual([]);

  writeFileSync(path("g.graph.yaml"), JSON.stringify(source("new")));
  expect((await runtime.resume(id, { answer: {}, ...seen })).output).toBe("old by old");
  expect(seen.named("warning")).toMatchObject([{ code: "graph-changed" }]);
  expect((await runtime.fork(id, { from: "done", graph: path("g.graph.yaml") })).output).toBe("old by new");
});

describe("a fork", () => {
  test("runs only that node and what follows, and leaves the original as it was", async () => {
    const { ran, handlers } = tracked("start", "left", "right", "after", "join");
    const nodes = {
      start: code(["left", "right"]),
      left: code("join"),
      right: code("after"),
      after: code("join"),
      join: code(),
    };
    const runtime = createRuntime({ handlers });
    const original = await runtime.run(graph(nodes), "go");
    ran.length = 0;
    const fork = await runtime.fork(original.id, { from: "left", id: "copy" });
    expect(ran).toEqual(["left", "join"]);
    expect(fork).toEqual({ ...original, id: "copy" });
    expect([await runtime.get("copy"), await runtime.get(original.id)]).toEqual([fork, original]);
  });

  test("in a loop starts at the node's first visit, with state and resident history as they were, at no cost for what it keeps", async () => {
    const nodes = {
      write: {
        type: "agent",
        mode: "resident",
        prompt: "q{{ visit }}",
        set: { log: "{{ result }}" },
        next: "check",
      },
      check: {
        type: "gate",
        default: "again",
        max_visits: 1,
        on_exhausted: "stop",
        next: { again: "write", stop: [] },
      },
    };
    const model = provider(["a", "b", "c"]);
    const runtime = createRuntime({ providers: [model] });
    const { id } = await runtime.run(
      graph(nodes, { ...onTestModel, state: { log: { type: "array", reduce: "append" } } }),
      "go",
    );
    expect(await runtime.fork(id, { from: "check" })).toMatchObject({
      state: { log: ["a", "c"] },
      usage: { modelCalls: 1, outputTokens: 5 },
    });
    expect(model.requests[2].messages.map(({ content }) => content)).toEqual(["q1", "a", "q2"]);
  });

  test("reaches one item inside a child, past answers, pauses, delays and handled failures", async () => {
    const { ran, broken, handlers } = tracked("skipped", "all");
    const nodes = {
      skipped: { ...code("ask"), on_failure: "skip", retry: { count: 1, delay: 0.001 } },
      ask: { type: "human", pause: "after", next: "child" },
      child: {
        type: "graph",
        pause: "before",
        nodes: { all: { type: "map", over: [0, 1, 2], each: { type: "code" } } },
      },
    };
    const runtime = createRuntime({ handlers });
    broken.add("skipped");
    let result = await runtime.run(graph(nodes), "go");
    while (result.status === "paused") result = await runtime.resume(result.id, { answer: {} });
    ran.length = 0;
    expect((await runtime.fork(result.id, { from: "child/all/1" })).output).toEqual(result.output);
    expect(ran).toEqual(["all/1"]);
  });

  test("of a failed run does the failed work again, and writes neither memory nor the thread twice", async () => {
    const { broken, handlers } = tracked("bad", "next");
    const learn = {
      type: "transform",
      value: "{{ previous }}",
      remember: { key: "k", append: true },
      set: { said: "{{ result }}" },
      next: "bad",
    };
    const source = graph(
      {
        learn,
        bad: code("next"),
        next: code("see"),
        see: { type: "output", value: "{{ [memory.k, state.said] }}" },
      },
      { state: { said: { type: "array", reduce: "append", scope: "thread" } } },
    );
    const runtime = createRuntime({ handlers });
    await runtime.run(source, "a", { thread: "t" });
    broken.add("bad");
    const { id } = await runtime.run(source, "b", { thread: "t" });
    broken.clear();
    expect((await runtime.fork(id, { from: "next" })).output).toEqual([
      ["a", "b"],
      ["a", "b"],
    ]);
    expect((await runtime.run(source, "c", { thread: "t" })).output).toEqual([
      ["a", "b", "c"],
      ["a", "c"],
    ]);
  });

  test("from a node that does not exist or did not run is refused", async () => {
    const runtime = createRuntime();
    const { id } = await runtime.run(
      graph({
        pick: { type: "gate", pinned: "a", next: { a: [], b: "never" } },
        never: { type: "transform", value: 1 },
      }),
      "go",
    );
    await expect(runtime.fork(id, { from: "pik" })).rejects.toThrow('Did you mean "pick"');
    await expect(runtime.fork(id, { from: "never" })).rejects.toThrow("did not run");
  });
});

test("a run can be read as it was at any event", async () => {
  const add = (next) => ({ type: "transform", value: 1, set: { n: 1 }, next });
  const runtime = createRuntime();
  const { id } = await runtime.run(
    graph({ a: add("b"), b: add([]) }, { state: { n: { type: "integer", reduce: "sum" } } }),
    "go",
  );
  const upTo = (await runtime.events(id)).findIndex(({ event }) => event === "done") + 1;
  expect(await runtime.get(id, { upTo })).toMatchObject({
    status: "running",
    state: { n: 1 },
    visits: { a: 1 },
  });
  expect((await runtime.events(id, upTo))[0]).toMatchObject({ event: "start", node: "b" });
});

test("prune removes ended runs and spares those that wait", async () => {
  const runtime = createRuntime();
  await runtime.run(graph({ a: { type: "output" } }), "go", { id: "ended" });
  await runtime.run(graph({ a: { type: "human" } }), "go", { id: "waiting" });
  expect(await runtime.prune({ before: Date.now() - 60_000 })).toEqual([]);
  expect(await runtime.prune()).toEqual(["ended"]);
  expect((await runtime.list()).map(({ id }) => id)).toEqual(["waiting"]);
});

test.each([
  ["newer-version", (journal) => [{ ...journal[0], version: 99 }, ...journal.slice(1)]],
  [
    "corrupt-journal",
    (journal) => [journal[0], { event: "result", at: 0, node: "other", task: 7, value: 1 }],
  ],
])("a journal that cannot be read is %s, and stays as it is", async (code, spoil) => {
  const [good, bad] = [memoryStore(), memoryStore()];
  await createRuntime({ store: good }).run(graph({ a: { type: "human" } }), "go", { id: "r" });
  const journal = spoil(good.events("r"));
  bad.release(bad.create(good.get("r"), good.plan(good.get("r").planHash), journal));
  await expect(createRuntime({ store: bad }).resume("r")).rejects.toMatchObject({ code });
  expect(bad.events("r")).toEqual(journal);
});
