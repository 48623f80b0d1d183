import { run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { graph, latch, recorder, sleep } from "./support.ts";

const say = (value, next?, rest = {}) => ({ type: "transform", value, next, ...rest });

describe("joins", () => {
  test("a join of a short and a long branch runs once and sees both", async () => {
    const nodes = {
      s: say("s", ["a", "b"]),
      a: say("A", "j"),
      b: say("B", "c"),
      c: say("C", "j", { title: "The long way" }),
      j: { type: "output" },
    };
    const { output, visits } = await run(graph(nodes), "go");
    expect(output).toBe("## a\n\nA\n\n## The long way\n\nC");
    expect(visits.j).toBe(1);
  });

  test("a join does not wait for the branch that was not chosen", async () => {
    const pick = { type: "gate", pinned: "a", next: { a: "a", b: "b" } };
    const result = await run(
      graph({
        pick,
        a: say("A", "j"),
        b: say("B", "j"),
        j: say("{{ received }}", "d"),
        d: { type: "output" },
      }),
      "go",
    );
    expect(result.output).toEqual({ a: "A" });
    expect(result.visits).toEqual({ pick: 1, a: 1, j: 1, d: 1 });
  });

  test("a slow branch holds up only what depends on it", async () => {
    const slow = latch();
    const seen = recorder();
    const nodes = { slow: { type: "code" }, fast: say(1, "after"), after: say(2) };
    const running = run(graph(nodes, { start: ["slow", "fast"] }), "go", {
      handlers: { slow: () => slow.opened },
      ...seen,
    });
    await seen.until("done", "after");
    expect(seen.of("slow")).toEqual(["start"]);
    slow.open();
    expect((await running).ok).toBe(true);
  });

  test("a join in a loop fires on every lap with that lap's values", async () => {
    const nodes = {
      fork: say("{{ visit }}", ["left", "right"]),
      left: { type: "code", next: "join" },
      right: say("r{{ previous }}", "join"),
      join: say("{{ received.left }}{{ received.right }}", "more", { set: { laps: "{{ result }}" } }),
      more: {
        type: "gate",
        default: "yes",
        max_visits: 2,
        on_exhausted: "no",
        next: { yes: "fork", no: [] },
      },
    };
    const seen = recorder();
    const handlers = { left: (_, { previous }) => sleep(2).then(() => `l${previous}`) };
    const { state } = await run(
      graph(nodes, { state: { laps: { type: "array", reduce: "append" } } }),
      "go",
      { handlers, ...seen },
    );
    expect(state.laps).toEqual(["l1r1", "l2r2", "l3r3"]);
    expect(seen.named("control").map(({ node, to }) => [node, to])).toEqual([
      ["more", "fork"],
      ["more", "fork"],
    ]);
  });

  test("join: any runs once per message, and never beside itself", async () => {
    let inside = 0;
    const got = [];
    const j = async (_, { previous }) => {
      got.push([previous, ++inside]);
      await sleep(5);
      inside--;
    };
    await run(
      graph({ a: say("A", "j"), b: say("B", "j"), j: { type: "code", join: "any" } }, { start: ["a", "b"] }),
      "go",
      { handlers: { j } },
    );
    expect(got).toEqual([
      ["A", 1],
      ["B", 1],
    ]);
  });

  test("join: all takes a message of every edge", async () => {
    const nodes = {
      a: say("A", "j"),
      b: say("B", "j"),
      j: { type: "output", join: "all", value: "{{ received }}" },
    };
    expect((await run(graph(nodes, { start: ["a", "b"] }), "go")).output).toEqual({ a: "A", b: "B" });
  });
});

describe("loops", () => {
  test("a reviewer that always rejects leads to the exhausted exit with the last draft", async () => {
    const nodes = {
      write: say("draft {{ visit }}", "review"),
      review: {
        type: "gate",
        prompt: "{{ previous }}",
        on_exhausted: "ship",
        set: { asked: 1 },
        next: { reject: "write", ship: "done" },
      },
      done: { type: "output", value: "{{ results.write }}, {{ previous.choice }}" },
    };
    const result = await run(graph(nodes, { state: { asked: { type: "integer", reduce: "sum" } } }), "go", {
      mock: { review: ["reject"] },
    });
    expect(result).toMatchObject({ output: "draft 4, ship", state: { asked: 3 }, usage: { modelCalls: 3 } });
  });

  test("reset renews an inner loop on each outer pass", async () => {
    const gate = (again, done, max_visits) => ({
      type: "gate",
      default: "again",
      max_visits,
      on_exhausted: "done",
      next: { again, done },
    });
    const nodes = (reset) => ({
      plan: say(0, "work", { reset }),
      work: say(0, "inner"),
      inner: gate("work", "outer", 2),
      outer: gate("plan", [], 1),
    });
    expect((await run(graph(nodes(["inner"])), "go")).visits).toEqual({
      plan: 2,
      work: 6,
      inner: 6,
      outer: 2,
    });
    expect((await run(graph(nodes(undefined)), "go")).visits.work).toBe(4);
  });

  test("max_visits alone makes one visit more a failure", async () => {
    const nodes = {
      work: say(0, "more", { max_visits: 2, retry: 3 }),
      more: {
        type: "gate",
        default: "yes",
        max_visits: 9,
        on_exhausted: "no",
        next: { yes: "work", no: [] },
      },
    };
    expect(await run(graph(nodes), "go")).toMatchObject({
      status: "failed",
      error: { code: "max-visits", node: "work" },
      visits: { work: 2 },
    });
  });

  test("a million visits need no stack and no setting", async () => {
    const again = {
      type: "gate",
      default: "yes",
      max_visits: 999_999,
      on_exhausted: "no",
      next: { yes: "again", no: [] },
    };
    expect((await run(graph({ again }), "go")).visits).toEqual({ again: 1_000_000 });
  }, 120_000);

  test("a long line needs no setting", async () => {
    const line = Array.from({ length: 5000 }, (_, at) => [
      `n${at}`,
      say("{{ previous + 1 }}", at < 4999 ? `n${at + 1}` : []),
    ]);
    expect((await run(graph(Object.fromEntries(line), { input: { n: "integer" } }), { n: 0 })).output).toBe(
      5000,
    );
  });

  test("a loop that never waits can still be cancelled", async () => {
    const again = {
      type: "gate",
      default: "yes",
      max_visits: 1e9,
      on_exhausted: "no",
      next: { yes: "again", no: [] },
    };
    expect((await run(graph({ again }), "go", { signal: AbortSignal.timeout(30) })).status).toBe("cancelled");
  });
});

describe("the output", () => {
  test("is that of the first output node in the file that ran", async () => {
    const nodes = { first: { type: "output", value: 1, delay: 0.01 }, second: { type: "output", value: 2 } };
    expect((await run(graph(nodes, { start: ["second", "first"] }), "go")).output).toBe(1);
  });

  test("is the last node's result if there is no output node", async () => {
    expect((await run(graph({ a: say("A", "b"), b: say({ got: "{{ previous }}" }) }), "go")).output).toEqual({
      got: "A",
    });
  });

  test("when none ran, the error names the choice that led away", async () => {
    const nodes = {
      pick: { type: "gate", default: "drop", next: { keep: "done", drop: "log" } },
      log: say(1),
      done: { type: "output" },
    };
    const { error } = await run(graph(nodes), "go");
    expect(error).toMatchObject({
      code: "no-output",
      node: "pick",
      message: expect.stringContaining('"pick" chose "drop"'),
    });
  });

  test("must fit the graph's output fields", async () => {
    const shaped = graph(
      { make: { type: "code" } },
      { output: { n: "integer", unit: { type: "string", default: "kg" } } },
    );
    expect((await run(shaped, "go", { handlers: { make: () => ({ n: 1 }) } })).output).toEqual({
      n: 1,
      unit: "kg",
    });
    const { error } = await run(shaped, "go", { handlers: { make: () => ({ n: "1" }) } });
    expect(error).toMatchObject({
      code: "invalid-output",
      message: expect.stringContaining('"n" must be of type integer'),
    });
  });

  test("fail ends the run with its message", async () => {
    const { error, output } = await run(
      graph({ stop: { type: "output", fail: "No {{ input.task }}." } }),
      "luck",
    );
    expect({ error, output }).toEqual({
      error: { code: "graph-failed", message: "No luck.", node: "stop" },
      output: null,
    });
  });
});

test("a start node receives the input's only field, or all of it", async () => {
  const echo = { done: { type: "output" } };
  expect((await run(graph(echo), "go")).output).toBe("go");
  expect((await run(graph(echo, { input: { a: "string", "b?": "integer" } }), "go")).output).toEqual({
    a: "go",
  });
});

test("ids that objects inherit are ordinary ids", async () => {
  const source = `graph: 1
state: { constructor: { type: object, reduce: merge } }
nodes:
  __proto__: { type: transform, value: 1, next: constructor, set: { constructor: { __proto__: 5 } } }
  constructor: { type: transform, value: "{{ results.__proto__ + 1 }}{{ results.toString }}", next: toString }
  toString: { type: output }
`;
  const { results, visits, state } = await run(source, "go");
  expect(Object.entries(results)).toEqual([
    ["__proto__", 1],
    ["constructor", "2"],
    ["toString", "2"],
  ]);
  expect(Object.keys(visits)).toHaveLength(3);
  expect(JSON.stringify(state)).toBe('{"constructor":{"__proto__":5}}');
});
