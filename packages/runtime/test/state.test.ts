import { createRuntime, run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { folder, graph, sleep } from "./support.ts";

/** Writes each value to `field` in turn. */
function writing(field, ...values) {
  const nodes = values.map((value, at) => [
    `n${at}`,
    { type: "code", with: { value }, writes: ["field"], next: at + 1 < values.length ? `n${at + 1}` : [] },
  ]);
  const handlers = Object.fromEntries(
    nodes.map(([id]) => [id, ({ value }, { update }) => update({ field: value })]),
  );
  return run(graph(Object.fromEntries(nodes), { state: { field } }), "go", { handlers });
}
const list = { type: "array", reduce: "append" };

describe("reducers", () => {
  test.each([
    ["replace", "string", ["a", "b"], "b"],
    ["append", list, [["a", "b"], "c", [["d"]], null], ["a", "b", "c", ["d"], null]],
    ["append after a default", { ...list, default: ["z"] }, ["a"], ["z", "a"]],
    ["merge", { type: "object", reduce: "merge" }, [{ a: 1, b: 1 }, { b: 2 }], { a: 1, b: 2 }],
    [
      "merge of typed parts",
      { type: { a: "integer", b: "integer" }, reduce: "merge" },
      [{ a: 1 }, { b: 2 }],
      { a: 1, b: 2 },
    ],
    ["sum", { type: "number", reduce: "sum" }, [1, 2.5], 3.5],
    [
      "messages",
      { type: "array", reduce: "messages" },
      [
        { role: "user", content: "a", id: "x" },
        [
          { role: "assistant", content: "b" },
          { role: "user", content: "c", id: "x" },
        ],
        "d",
      ],
      [
        { role: "user", content: "c", id: "x" },
        { role: "assistant", content: "b" },
        { role: "user", content: "d" },
      ],
    ],
  ])("%s", async (_, field, values, expected) => {
    expect((await writing(field, ...values)).state.field).toEqual(expected);
  });

  test("from a TypeScript file", async () => {
    const nodes = {
      all: {
        type: "map",
        over: [3, 9, 4],
        each: { type: "transform", value: "{{ item }}", set: { best: "{{ result }}" } },
      },
    };
    const path = folder({
      "g.graph.yaml": graph(nodes, { state: { best: { type: "integer", reduce: "./max.ts#max" } } }),
      "max.ts": "export const max = (a: number | null, b: number): number => Math.max(a ?? 0, b);",
    });
    expect((await run(path("g.graph.yaml"), "go")).state).toEqual({ best: 9 });
  });
});

describe("a write", () => {
  test("of the wrong type fails its node, and none of that node's writes land", async () => {
    const nodes = { bad: { type: "code", writes: ["log", "n"], on_failure: "skip" } };
    const bad = (_, { update }) => update({ log: "x", n: "many" });
    const { state } = await run(graph(nodes, { state: { log: list, n: "integer" } }), "go", {
      handlers: { bad },
    });
    expect(state).toEqual({ log: [], n: null });
    expect((await writing({ type: ["integer"], reduce: "append" }, "x")).error.code).toBe("invalid-state");
  });

  test("to a field that is not in writes is refused", async () => {
    const bad = (_, { update }) => update({ n: 1 });
    const { error } = await run(graph({ bad: { type: "code" } }, { state: { n: "integer" } }), "go", {
      handlers: { bad },
    });
    expect(error.message).toContain('"writes"');
  });

  test("of a map's items lands in item order, before the map's own", async () => {
    const each = { type: "code", set: { log: "{{ result }}" } };
    const nodes = {
      all: { type: "map", over: [30, 1, 15], each, set: { log: "{{ size(state.log) }} so far" } },
    };
    const all = (_, { item }) => sleep(item).then(() => item);
    expect(
      (await run(graph(nodes, { state: { log: list } }), "go", { handlers: { all } })).state.log,
    ).toEqual([30, 1, 15, "3 so far"]);
  });
});

describe("values do not change under their readers", () => {
  const loop = (count, body) => ({
    body: { ...body, set: { log: "{{ visit }}" }, next: "more" },
    more: {
      type: "gate",
      default: "yes",
      max_visits: count - 1,
      on_exhausted: "no",
      next: { yes: "body", no: [] },
    },
  });

  test("a result taken from state stays as it was", async () => {
    const { results, state } = await run(
      graph(loop(3, { type: "transform", value: "{{ state.log }}" }), { state: { log: list } }),
      "go",
    );
    expect([results.body, state.log]).toEqual([
      [1, 2],
      [1, 2, 3],
    ]);
  });

  test("a list that a handler keeps stays as it was, however long", async () => {
    const kept = [];
    await run(graph(loop(400, { type: "code" }), { state: { log: list } }), "go", {
      handlers: { body: (_, { state }) => void kept.push(state.log) },
    });
    for (const length of [0, 5, 399]) {
      const expected = Array.from({ length }, (_, at) => at + 1);
      expect([[...kept[length]], JSON.parse(JSON.stringify(kept[length])), kept[length].at(-1)]).toEqual([
        expected,
        expected,
        expected.at(-1),
      ]);
    }
    expect(() => kept[399].push(0)).toThrow("read-only");
  });

  test("a handler may change its arguments and what it returned, and not the run's values", async () => {
    const returned = { list: [2, 1] };
    const nodes = {
      a: { type: "code", next: "b" },
      b: { type: "code", with: { list: "{{ previous.list }}" } },
    };
    const b = ({ list }, { results }) => {
      returned.list.push(3);
      expect(() => results.a.list.push(4)).toThrow(TypeError);
      return list.sort();
    };
    const result = await run(graph(nodes), "go", { handlers: { a: () => returned, b } });
    expect(result.results).toEqual({ a: { list: [2, 1] }, b: [1, 2] });
    expect(result.output.reverse()).toEqual([2, 1]);
  });
});

describe("shared state", () => {
  const add = (value, next?) => ({ type: "transform", value, set: { notes: "{{ result }}" }, next });
  const child = (nodes, rest = {}) => ({ type: "graph", share: ["notes"], nodes, ...rest });

  test("gets only a child's changes back, at any depth", async () => {
    const inner = child({ c: add("c", "see"), see: { type: "output", value: "{{ state.notes }}" } });
    const result = await run(
      graph(
        { a: add("a", "outer"), outer: child({ b: add("b", "inner"), inner }) },
        { state: { notes: list } },
      ),
      "go",
    );
    expect([result.state.notes, result.output]).toEqual([
      ["a", "b", "c"],
      ["a", "b", "c"],
    ]);
  });

  test("gets nothing from a child that failed", async () => {
    const failing = child(
      { b: add("b", "stop"), stop: { type: "output", fail: "no" } },
      { retry: 1, on_failure: "skip" },
    );
    expect(
      (await run(graph({ a: add("a", "failing"), failing }, { state: { notes: list } }), "go")).state.notes,
    ).toEqual(["a"]);
  });
});

describe("between runs", () => {
  test("a thread carries its fields from the last successful run", async () => {
    const state = {
      said: { ...list, scope: "thread" },
      last: { type: "string", scope: "thread" },
      mine: list,
    };
    const set = { said: "{{ previous }}", last: "{{ previous }}", mine: "{{ previous }}" };
    const chat = graph(
      { note: { type: "transform", value: 1, set, next: "end" }, end: { type: "code" } },
      { state },
    );
    const runtime = createRuntime({
      handlers: { end: (_, { input }) => input.task === "bad" && Promise.reject(new Error("no")) },
    });
    for (const task of ["a", "bad", "b"]) await runtime.run(chat, task, { thread: "t" });
    expect((await runtime.run(chat, "c", { thread: "t" })).state).toEqual({
      said: ["a", "b", "c"],
      last: "c",
      mine: ["c"],
    });
    expect((await runtime.run(chat, "d", { thread: "t", namespace: "other" })).state.said).toEqual(["d"]);
    expect((await runtime.run(chat, "e")).state.said).toEqual(["e"]);
  });

  test("a thread has one live run at a time", async () => {
    const runtime = createRuntime();
    const ask = graph({ ask: { type: "human" } });
    const { id } = await runtime.run(ask, "go", { thread: "t" });
    await expect(runtime.run(ask, "go", { thread: "t" })).rejects.toMatchObject({
      code: "thread-busy",
      message: expect.stringContaining(id),
    });
    await runtime.cancel(id);
    expect((await runtime.run(ask, "go", { thread: "t" })).status).toBe("paused");
  });

  test("memory keeps the latest lessons by graph and namespace, and concurrent runs lose none", async () => {
    const nodes = (limit) => ({
      learn: {
        type: "transform",
        value: "{{ previous }}",
        delay: 0.002,
        remember: { key: "lessons", append: true, limit },
        next: "recall",
      },
      recall: { type: "output", value: "{{ memory.lessons }}" },
    });
    const runtime = createRuntime();
    await Promise.all(["a", "b", "c", "d"].map((task) => runtime.run(graph(nodes(10)), task)));
    expect((await runtime.run(graph(nodes(10)), "e")).output.sort()).toEqual(["a", "b", "c", "d", "e"]);
    expect((await runtime.run(graph(nodes(2)), "f")).output).toEqual(["e", "f"]);
    expect((await runtime.run(graph(nodes(2)), "g", { namespace: "other" })).output).toEqual(["g"]);
    expect((await runtime.run(graph(nodes(2), { name: "other" }), "h")).output).toEqual(["h"]);
  });
});
