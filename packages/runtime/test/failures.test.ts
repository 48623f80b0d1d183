import { createRuntime, run } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { graph, latch, onTestModel, provider, recorder, sleep, tool, untilAborted } from "./support.ts";

const boom = () => {
  throw new Error("boom");
};
const hang = (_, { signal }) => untilAborted(signal);

describe("a node that fails", () => {
  test("is retried under the same key and visit, after its delay", async () => {
    const attempts = [];
    const flaky = (_, { key, visit }) => (attempts.push([key, visit]) < 3 ? boom() : "fine");
    const seen = recorder();
    const result = await run(graph({ flaky: { type: "code", retry: { count: 2, delay: "5ms" } } }), "go", {
      id: "r",
      handlers: { flaky },
      ...seen,
    });
    expect(result).toMatchObject({ output: "fine", visits: { flaky: 1 } });
    expect(attempts).toEqual(Array(3).fill(["r:1", 1]));
    const again = ["failure", "retry", "delay", "wake", "start"];
    expect(seen.of("flaky")).toEqual(["start", ...again, ...again, "result", "done"]);
  });

  test("aborts the work in flight, and nothing more starts", async () => {
    const slow = vi.fn(hang);
    const nodes = {
      slow: { type: "code", next: "later" },
      later: { type: "transform", value: 1 },
      bad: { type: "code" },
    };
    const seen = recorder();
    const result = await run(graph(nodes, { start: ["slow", "bad"] }), "go", {
      handlers: { slow, bad: boom },
      ...seen,
    });
    expect(result).toMatchObject({
      status: "failed",
      ok: false,
      error: { code: "node-failed", message: "boom", node: "bad" },
    });
    expect(slow.mock.calls[0][1].signal.aborted).toBe(true);
    expect([seen.of("bad"), seen.of("slow"), seen.of("later")]).toEqual([
      ["start", "failure", "aborted"],
      ["start", "aborted"],
      [],
    ]);
  });

  test("with skip gives null and goes on, without its set; a choosing node takes no branch", async () => {
    const nodes = {
      bad: { type: "code", on_failure: "skip", set: { note: "set" }, next: "choose" },
      choose: { type: "code", on_failure: "skip", next: { yes: "never" } },
      never: { type: "transform", value: 1 },
    };
    const seen = recorder();
    const result = await run(graph(nodes, { state: { note: "string" } }), "go", {
      handlers: { bad: boom, choose: boom },
      ...seen,
    });
    expect(result).toMatchObject({ ok: true, state: { note: null } });
    expect(result.results).toEqual({ bad: null, choose: null });
    expect(seen.of("bad")).toEqual(["start", "failure", "skipped"]);
  });

  test("sends its error along its failure route", async () => {
    const nodes = { bad: { type: "code", on_failure: { next: "sorry" } }, sorry: { type: "output" } };
    expect((await run(graph(nodes), "go", { handlers: { bad: boom } })).output).toEqual({
      code: "node-failed",
      message: "boom",
      node: "bad",
    });
  });

  test.each([
    ["text", "plain", "plain"],
    ["undefined", undefined, "undefined"],
    ["an object", { status: 500 }, '{"status":500}'],
  ])("by throwing %s gets a message", async (_, thrown, message) => {
    const { error } = await run(graph({ bad: { type: "code" } }), "go", {
      handlers: { bad: () => Promise.reject(thrown) },
    });
    expect(error.message).toBe(message);
  });

  const circular = {};
  circular.self = circular;
  test.each([
    [{ n: 1n }, "a bigint at n"],
    [{ list: [1, Number.NaN] }, "NaN at list.1"],
    [new Map(), "an object of class Map"],
    [{ f() {} }, "a function at f"],
    [circular, "a circular reference"],
  ])("by returning what JSON cannot hold is told where (%#)", async (value, text) => {
    const { error } = await run(graph({ bad: { type: "code" } }), "go", { handlers: { bad: () => value } });
    expect(error).toMatchObject({ code: "not-json", node: "bad", message: expect.stringContaining(text) });
  });

  test("by a choice that next does not have is told which it has", async () => {
    const nodes = { pick: { type: "code", next: { ship: [], revise: [] } } };
    const { error } = await run(graph(nodes), "go", { handlers: { pick: () => ({ choice: "shipp" }) } });
    expect(error).toMatchObject({
      code: "invalid-output",
      message: expect.stringContaining('Did you mean "ship"?'),
    });
  });
});

describe("timeouts", () => {
  test("stop an attempt, even one that ignores its signal, and each retry has its own", async () => {
    let attempts = 0;
    const late = latch();
    const slow = () => {
      if (++attempts === 1) return late.opened;
      late.open("late");
      return sleep(1).then(() => "in time");
    };
    const nodes = {
      slow: { type: "code", timeout: 0.2, retry: 5, next: "wait" },
      wait: { type: "output", delay: 0.06, value: "{{ results.slow }}" },
    };
    const handlers = { slow };
    expect((await run(graph(nodes), "go", { handlers })).output).toBe("in time");
  });

  test("on a child stop all that runs inside it", async () => {
    const seen = recorder();
    const child = {
      type: "graph",
      timeout: 0.02,
      on_failure: { next: "sorry" },
      nodes: { hang: { type: "code" } },
    };
    const result = await run(graph({ child, sorry: { type: "output" } }), "go", {
      handlers: { hang },
      ...seen,
    });
    expect(result.output).toMatchObject({ code: "timeout", node: "child" });
    expect(seen.of("child/hang")).toEqual(["start", "aborted"]);
  });

  test("of days do not overflow the timer", async () => {
    const nodes = { quick: { type: "code", timeout: "90d" } };
    expect((await run(graph(nodes), "go", { handlers: { quick: () => sleep(15) } })).ok).toBe(true);
  });
});

describe("finally", () => {
  const withFinally = (nodes, rest = {}) => graph(nodes, { finally: { type: "code" }, ...rest });

  test.each([
    ["ok", () => 1, null],
    ["failed", boom, "node-failed"],
    ["cancelled", hang, "cancelled"],
  ])("runs last when the run is %s, with a signal of its own", async (status, work, code) => {
    const seen = [];
    const cleanUp = async (_, { run, signal }) => {
      await sleep(1);
      seen.push([run.status, run.error?.code ?? null, signal.aborted]);
    };
    const stop = new AbortController();
    const onEvent = ({ event }) =>
      status === "cancelled" && event === "start" && setTimeout(() => stop.abort());
    const result = await run(withFinally({ work: { type: "code" } }), "go", {
      handlers: { work, finally: cleanUp },
      signal: stop.signal,
      onEvent,
    });
    expect(result.status).toBe(status);
    expect(seen).toEqual([[status, code, false]]);
  });

  test("cannot change the outcome", async () => {
    const seen = recorder();
    const result = await run(withFinally({ work: { type: "transform", value: 1 } }), "go", {
      handlers: { finally: boom },
      ...seen,
    });
    expect(result).toMatchObject({ status: "ok", output: 1 });
    expect(seen.named("failure", "finally")).toHaveLength(1);
  });

  test("runs after max_steps has ended the run", async () => {
    const nodes = { a: { type: "transform", value: 1, next: "b" }, b: { type: "transform", value: 2 } };
    let ran = false;
    const result = await run(withFinally(nodes, { limits: { max_steps: 1 } }), "go", {
      handlers: { finally: () => (ran = true) },
    });
    expect([result.error.code, ran]).toEqual(["budget-exceeded", true]);
  });

  describe("of a child", () => {
    const order = [];
    const options = (inner) => ({
      read: () =>
        JSON.stringify(
          graph({ inner: { type: "code" } }, { finally: { type: "code", with: { who: "child" } } }),
        ),
      handlers: {
        inner,
        finally: ({ who }, { run }) => sleep(2).then(() => order.push(`${who} ${run.status}`)),
      },
    });
    const parent = (keys) =>
      graph(
        { child: { type: "graph", file: "c.yaml", ...keys } },
        { finally: { type: "code", with: { who: "root" } } },
      );

    test.each([
      ["it succeeds", {}, () => 1, ["child ok", "root ok"]],
      ["it fails the run", {}, boom, ["child failed", "root failed"]],
      [
        "it is retried and skipped",
        { retry: 1, on_failure: "skip" },
        boom,
        ["child failed", "child failed", "root ok"],
      ],
      ["it times out", { timeout: 0.01, on_failure: "skip" }, hang, ["child failed", "root ok"]],
    ])("runs before its parent's when %s", async (_, keys, inner, expected) => {
      order.length = 0;
      await run(parent(keys), "go", options(inner));
      expect(order).toEqual(expected);
    });
  });
});

describe("cancelling", () => {
  test("reaches items of children, and starts nothing more", async () => {
    const each = {
      type: "graph",
      nodes: {
        hang: { type: "code", retry: 3, on_failure: "skip", next: "after" },
        after: { type: "transform", value: 1 },
      },
    };
    const signals = [];
    const both = latch();
    const handler = (_, { signal }) => {
      if (signals.push(signal) === 2) both.open();
      return untilAborted(signal);
    };
    const runtime = createRuntime({ handlers: { hang: handler } });
    const seen = recorder();
    const running = runtime.run(
      graph({ all: { type: "map", over: [1, 2, 3], max_parallel: 2, each } }),
      "go",
      { id: "r", ...seen },
    );
    await both.opened;
    expect((await runtime.cancel("r")).status).toBe("cancelled");
    expect((await running).error.code).toBe("cancelled");
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
    expect(seen.named("start").map(({ node }) => node)).toEqual([
      "all",
      "all/0",
      "all/1",
      "all/0/hang",
      "all/1/hang",
    ]);
  });

  test("with a signal that has aborted already runs nothing", async () => {
    const result = await run(graph({ work: { type: "code" } }), "go", {
      handlers: { work: boom },
      signal: AbortSignal.abort(),
    });
    expect(result.status).toBe("cancelled");
  });

  test("by leaving a stream early stops the run", async () => {
    const runtime = createRuntime({ handlers: { hang } });
    for await (const { event } of runtime.stream(graph({ hang: { type: "code" } }), "go", { id: "r" }))
      if (event === "start") break;
    expect((await runtime.get("r")).status).toBe("cancelled");
  });
});

test("a cancel that comes too late for a failing run does not stop its resume, and a later one does", async () => {
  const [seen, tidied] = [recorder(), latch()];
  const nodes = {
    a: { type: "code", next: "ask" },
    ask: { type: "human", prompt: "Go on?" },
  };
  let attempts = 0;
  const runtime = createRuntime({
    handlers: {
      a: () => (attempts++ === 0 ? Promise.reject(new Error("Not yet.")) : 1),
      finally: () => tidied.opened,
    },
  });
  runtime.run(graph(nodes, { finally: { type: "code" } }), "go", { id: "r", ...seen });
  await seen.until("start", "finally");
  const cancelling = runtime.cancel("r");
  await sleep(0);
  tidied.open();
  expect((await cancelling).status).toBe("failed");
  expect((await runtime.resume("r")).status).toBe("paused");
  expect((await runtime.cancel("r")).status).toBe("cancelled");
});

test.each([
  ["model", { type: "agent", prompt: "{{ item }}" }],
  ["tool", { type: "tool", tool: "work" }],
])("one resume is enough after several %s calls have failed together", async (_, each) => {
  let [isDown, arrived] = [true, 0];
  const together = latch();
  const work = async () => {
    if (++arrived === 4) together.open();
    await together.opened;
    if (isDown) throw new Error("Down.");
    return "fine";
  };
  const runtime = createRuntime({ providers: [provider(work)], tools: [tool("work", work)] });
  const failed = await runtime.run(
    graph({ all: { type: "map", over: [1, 2, 3, 4], each } }, onTestModel),
    "go",
  );
  expect(failed.status).toBe("failed");
  isDown = false;
  expect((await runtime.resume(failed.id)).output).toEqual(Array(4).fill("fine"));
});
