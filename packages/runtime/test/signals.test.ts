import { createRuntime, defineGraph, load, run } from "@graph/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { cluster } from "./hosts.ts";
import { calls, graph, latch, onTestModel, provider, recorder, untilAborted } from "./support.ts";

const input = { task: "t" };
const id = "r";
const receive = (more = {}) => ({ type: "receive", signal: "paid", ...more });
const payment = graph({ pay: receive({ output: { amount: "number" } }) });
const timed = graph({
  pay: receive({ timeout: "1h", on_failure: { next: "late" } }),
  late: { type: "transform", value: "{{ previous.code }}" },
});
/** Collects signals until one is negative. */
const collector = (most = 20, node = {}) =>
  graph(
    {
      get: receive({ output: { n: "integer" }, set: { seen: "{{ [result.n] }}" }, next: "more", ...node }),
      more: {
        type: "gate",
        rules: [{ if: "previous.n >= 0", choice: "yes" }],
        default: "no",
        max_visits: most,
        on_exhausted: "no",
        next: { yes: "get", no: [] },
      },
    },
    {
      start: "get",
      state: { seen: { type: ["integer"], reduce: "append" } },
      limits: { max_steps: most * 3 },
    },
  );

async function started(source, options = {}, runOptions = {}) {
  const site = cluster();
  const runtime = site.runtimeWith(options);
  const first = await runtime.run(source, input, { id, ...runOptions });
  return { ...site, runtime, first };
}

function fakeDate() {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  return (ms) => vi.setSystemTime(Date.now() + ms);
}

const HOUR = 3_600_000;

describe("a receive node", () => {
  test("pauses the run, says what it waits for, and asks no person", async () => {
    const { runtime, first } = await started(payment);
    expect(first).toMatchObject({ status: "paused", waiting: [] });
    expect(first.receiving).toMatchObject([
      { node: "pay", signal: "paid", output: { required: ["amount"] } },
    ]);
    expect((await runtime.waits()).waits).toEqual([]);
    expect(await runtime.list({ waiting: true })).toEqual([]);
    await expect(runtime.resume(id, { answer: { amount: 1 } })).rejects.toMatchObject({
      code: "unknown-wait",
    });

    expect(await runtime.send(id, "paid", { amount: 5 })).toEqual({ isRepeat: false });
    const result = await runtime.resume(id);
    expect(result).toMatchObject({ status: "ok", output: { amount: 5 } });
    expect(result).not.toHaveProperty("receiving");
  });

  test.each([[null], [0], ["text"], [[1]], [{ $value: 1 }]])(
    "without output gives any data: %j",
    async (data) => {
      const { runtime } = await started(graph({ pay: receive() }));
      await runtime.send(id, "paid", data);
      expect(await runtime.resume(id)).toMatchObject({ status: "ok", output: data });
    },
  );

  test("chooses by its data", async () => {
    const { runtime } = await started(
      graph({
        pay: receive({ output: { note: "string" }, next: { ok: "ship", declined: [] } }),
        ship: { type: "transform", value: "shipped" },
      }),
    );
    await expect(runtime.send(id, "paid", { note: "", choice: "x" })).rejects.toMatchObject({
      code: "invalid-signal",
    });
    await runtime.send(id, "paid", { note: "", choice: "ok" });
    expect((await runtime.resume(id)).output).toBe("shipped");
  });

  test.each([
    [{ pay: { type: "receive" } }, /signal/],
    [{ pay: receive({ signal: "a b" }) }, /letters, digits/],
    [{ pay: receive({ next: { a: [], b: [] } }) }, /needs "output"/],
    [
      {
        pay: receive({ output: { n: "number" }, next: "b" }),
        b: { type: "transform", value: "{{ previous.m }}" },
      },
      /"m"/,
    ],
  ])("is checked: %j", async (nodes, message) => {
    await expect(load(graph(nodes))).rejects.toThrow(message);
  });

  test("takes no timeout from the defaults, and does not use up that of a graph around it", async () => {
    const pass = fakeDate();
    const { runtime, first } = await started(
      graph(
        { inner: { type: "graph", timeout: 1, nodes: { pay: receive() } } },
        { defaults: { timeout: 1 } },
      ),
    );
    expect(first.wakeAt).toBeUndefined();
    pass(HOUR);
    await runtime.send(id, "paid", 1);
    expect((await runtime.resume(id)).status).toBe("ok");
  });
});

describe("delivery", () => {
  test("an early signal is kept, from any process, and wakes a paused run only once", async () => {
    const { runtime, runtimeWith, store } = await started(
      graph({ ask: { type: "human", next: "pay" }, pay: receive() }),
    );
    for (let sent = 0; sent < 5; sent++) {
      await runtimeWith().send(id, "paid", sent);
      expect((await runtime.takeUp(id)).status).toBe("paused");
      expect(await runtime.takeUp(id)).toBeUndefined();
      expect(store.get(id)).toMatchObject({ takeovers: 0, wakeAt: undefined });
    }
    expect(await runtime.resume(id, { answer: {} })).toMatchObject({ status: "ok", output: 0 });
  });

  test("a run that is at work gets it, and a host goes on with one that is paused", async () => {
    const { runtimeWith, hostOn } = cluster();
    const busy = latch();
    const runtime = runtimeWith({ handlers: { work: () => busy.opened } });
    const host = hostOn(runtime, { sweepSeconds: 3600 });
    const heard = recorder();
    const nodes = { pay: receive(), work: { type: "code", next: "again" }, again: receive() };
    const running = await host.start(graph(nodes, { start: ["pay", "work"] }), input, { id, ...heard });
    await runtimeWith().send(id, "paid", 1);
    await heard.until("done", "pay");
    busy.open(null);
    expect((await running.wait()).status).toBe("paused");
    await runtime.send(id, "paid", 2);
    for await (const _ of host.follow(id, { until: "end" }));
    expect((await runtime.get(id)).results).toMatchObject({ pay: 1, again: 2 });
  });

  test("a loop takes each once and in order, across pauses, and a key counts once for its name", async () => {
    const { runtime, runtimeWith } = await started(collector());
    const repeats = [];
    for (const [n, key] of [[1, "a"], [2, "a"], [3], [3], [4, "b"], [5, "a"], [-1, "end"]]) {
      repeats.push((await runtimeWith().send(id, "paid", { n }, { key })).isRepeat);
      if (n === 4) await runtime.resume(id);
    }
    expect(repeats).toEqual([false, true, false, false, false, true, false]);
    expect((await runtime.resume(id)).state.seen).toEqual([1, 3, 3, 4, -1]);
    expect((await runtimeWith().get(id)).state.seen).toEqual([1, 3, 3, 4, -1]);
  });

  test("two names have keys and queues of their own", async () => {
    const { runtime } = await started(graph({ a: receive({ next: "b" }), b: receive({ signal: "sent" }) }));
    await runtime.send(id, "sent", 2, { key: "k" });
    await runtime.send(id, "paid", 1, { key: "k" });
    expect((await runtime.resume(id)).results).toEqual({ a: 1, b: 2 });
  });

  test("a map's items and parallel nodes get one each, the longest waiting first", async () => {
    const { runtime } = await started(
      graph(
        { one: receive(), all: { type: "map", over: [1, 2, 3], each: receive() } },
        { start: ["one", "all"] },
      ),
    );
    for (const data of ["a", "b"]) await runtime.send(id, "paid", data);
    expect((await runtime.resume(id)).receiving.map(({ node }) => node)).toEqual(["all/1", "all/2"]);
    for (const data of ["c", "d", "e"]) await runtime.send(id, "paid", data);
    expect((await runtime.resume(id)).results).toEqual({ one: "a", all: ["b", "c", "d"] });
  });

  test("nodes that share a name take what fits them", async () => {
    const { runtime } = await started(
      graph({ a: receive({ output: { x: "number" }, next: "b" }), b: receive({ output: { y: "number" } }) }),
    );
    await runtime.send(id, "paid", { y: 2 });
    await runtime.send(id, "paid", { x: 1 });
    expect((await runtime.resume(id)).results).toEqual({ a: { x: 1 }, b: { y: 2 } });
  });

  test("each call of a graph as a tool gets its own, even after its caller is retried", async () => {
    const model = provider([
      calls(["wait", { task: "" }]),
      new Error("Down."),
      calls(["wait", { task: "" }]),
      "Done.",
    ]);
    const child = defineGraph({
      name: "child",
      description: "Waits.",
      nodes: { pay: { type: "receive", signal: "paid" } },
    });
    const source = defineGraph({
      ...onTestModel,
      tools: { wait: { graph: child } },
      nodes: { agent: { type: "agent", prompt: "Go.", tools: ["wait"], retry: 1 } },
    });
    const { runtime, first } = await started(source, { providers: [model] });
    expect(first.receiving).toMatchObject([{ node: "agent/wait/pay" }]);
    for (const data of ["a", "b"]) await runtime.send(id, "paid", data);
    expect((await runtime.resume(id)).output).toBe("Done.");
    const results = (await runtime.events(id)).filter(({ event }) => event === "tool_result");
    expect(results.map(({ value }) => value)).toEqual(["a", "b"]);
  });

  test("a child that is retried gets the same signals again, and leaves the rest", async () => {
    const seen = [];
    const use = (args) => {
      if (seen.push(args.both) < 3) throw new Error("Not yet.");
      return null;
    };
    const nodes = {
      a: receive({ next: "b" }),
      b: receive({ next: "use" }),
      use: { type: "code", with: { both: "{{ [results.a, results.b] }}" } },
    };
    const { runtime } = await started(
      graph({ inner: { type: "graph", retry: 2, nodes, next: "last" }, last: receive() }),
      {
        handlers: { use },
      },
    );
    for (const data of [1, 2, 3]) {
      await runtime.send(id, "paid", data);
      await runtime.resume(id);
    }
    expect(seen).toEqual([
      [1, 2],
      [1, 2],
      [1, 2],
    ]);
    expect(await runtime.get(id)).toMatchObject({ status: "ok", output: 3 });
  });

  test("a visit whose writes failed has its signal again on a resume", async () => {
    const { runtime } = await started(
      graph(
        { pay: receive({ output: { n: "integer" }, set: { share: "{{ result.n % state.parts }}" } }) },
        {
          state: { parts: { type: "integer", default: 0 }, share: { type: "integer", default: 0 } },
        },
      ),
    );
    await runtime.send(id, "paid", { n: 7 });
    expect((await runtime.resume(id)).status).toBe("failed");
    expect(await runtime.resume(id, { set: { parts: 4 } })).toMatchObject({
      status: "ok",
      state: { share: 3 },
    });
  });

  test("a branch that is stopped while it waits takes nothing", async () => {
    const nodes = {
      pay: receive(),
      boom: { type: "output", fail: "No." },
      go: { type: "transform", value: 1, next: ["pay", "boom"] },
    };
    const { runtime, first } = await started(
      graph({
        inner: { type: "graph", nodes: { go: nodes.go, ...nodes }, on_failure: { next: "other" } },
        other: receive(),
      }),
    );
    expect(first.receiving).toMatchObject([{ node: "other" }]);
    await runtime.send(id, "paid", 1);
    expect((await runtime.resume(id)).results.other).toBe(1);
  });

  test("a failed run keeps a signal until it is resumed", async () => {
    let tries = 0;
    const flaky = () => (tries++ === 0 ? Promise.reject(new Error("Down.")) : null);
    const { runtime, first } = await started(
      graph({ pay: receive(), flaky: { type: "code" } }, { start: ["pay", "flaky"] }),
      {
        handlers: { flaky },
      },
    );
    expect([first.status, first.receiving]).toEqual(["failed", undefined]);
    await runtime.send(id, "paid", 1);
    expect(await runtime.takeUp(id)).toBeUndefined();
    expect(await runtime.resume(id)).toMatchObject({ status: "ok", results: { pay: 1 } });
  });

  test("a fork keeps what came before its node, and waits for signals of its own", async () => {
    const { runtime } = await started(graph({ a: receive({ next: "b" }), b: receive() }));
    for (const data of [1, 2]) await runtime.send(id, "paid", data, { key: `k${data}` });
    await runtime.resume(id);
    expect((await runtime.fork(id, { id: "fork", from: "b" })).receiving).toMatchObject([{ node: "b" }]);
    await runtime.send("fork", "paid", 3, { key: "k1" });
    expect((await runtime.resume("fork")).results).toEqual({ a: 1, b: 3 });
  });

  test("a stream of signals does not replay a long run for each, or read its inbox again", async () => {
    const { store, runtimeWith, hostOn } = cluster();
    let read = 0;
    const counted =
      (name) =>
      (...args) => {
        const items = store[name](...args);
        read += items.length;
        return items;
      };
    const runtime = runtimeWith({}, { inbox: counted("inbox"), events: counted("events") });
    await runtime.run(collector(2000), input, { id });
    for (let n = 0; n < 1000; n++) await runtime.send(id, "paid", { n });
    await runtime.send(id, "paid", { n: -1 });
    expect((await hostOn(runtime).wait(id)).state.seen).toEqual([...Array(1000).keys(), -1]);
    // The journal has about 8,000 events, which the result reads once.
    expect(read).toBeLessThan(25_000);
  });
});

describe("a timeout", () => {
  test("is a failure that on_failure can route, and a late signal does not undo it", async () => {
    const pass = fakeDate();
    const { runtime, first } = await started(timed);
    expect([first.wakeAt, first.receiving[0].deadline]).toEqual([Date.now() + HOUR, Date.now() + HOUR]);
    pass(HOUR + 1);
    await runtime.send(id, "paid", 1);
    expect(await runtime.takeUp(id)).toMatchObject({ status: "ok", output: "timeout" });
  });

  test("leaves a late signal to the next attempt", async () => {
    const pass = fakeDate();
    const { runtime } = await started(graph({ pay: receive({ timeout: "1h" }) }));
    pass(HOUR + 1);
    await runtime.send(id, "paid", 1);
    expect((await runtime.takeUp(id)).error.message).toBe(
      'No signal "paid" came within its timeout of 3600 s.',
    );
    expect((await runtime.resume(id)).output).toBe(1);
  });

  test("loses to a signal that came in time, though no host was up", async () => {
    const pass = fakeDate();
    const { runtime } = await started(timed);
    pass(HOUR - 1);
    await runtime.send(id, "paid", 1);
    pass(24 * HOUR);
    expect(await runtime.takeUp(id)).toMatchObject({ status: "ok", output: 1 });
  });

  test("loses to a signal of which the holder was not told", async () => {
    const { runtimeWith } = cluster();
    const heard = recorder();
    const holder = runtimeWith(
      { handlers: { work: (_, { signal }) => untilAborted(signal) } },
      { watch() {} },
    );
    vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const nodes = { pay: receive({ timeout: 5 }), work: { type: "code", timeout: 10, on_failure: "skip" } };
    const running = holder.run(graph(nodes, { start: ["pay", "work"] }), input, { id, ...heard });
    await heard.until("receiving");
    await runtimeWith().send(id, "paid", 1);
    await vi.advanceTimersByTimeAsync(5000);
    await heard.until("done", "pay");
    await vi.advanceTimersByTimeAsync(5000);
    expect(await running).toMatchObject({ status: "ok", results: { pay: 1 } });
  });
});

describe("the sender", () => {
  test.each([
    ["payed", { amount: 1 }, "unknown-signal", /no signal "payed".*paid/],
    ["paid", { amount: "1" }, "invalid-signal", /amount/],
    ["paid", undefined, "invalid-signal", /amount/],
    ["paid", { amount: 1, note: "é".repeat(140_000) }, "too-large", /256 KiB/],
    [undefined, {}, "invalid-call", /"name"/],
  ])("is refused %s, and keeps its key: %#", async (name, data, code, message) => {
    const { runtime } = await started(payment);
    await expect(runtime.send(id, name, data, { key: "k" })).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
    expect(await runtime.takeUp(id)).toBeUndefined();
    expect(await runtime.send(id, "paid", { amount: 1 }, { key: "k" })).toEqual({ isRepeat: false });
  });

  test.each([[{ a: { b: [1, { c: null }] }, d: "" }], [[1, "x"]], ["text"], [0], [false], [null]])(
    "gives %j whole to a node with no output",
    async (data) => {
      const runtime = createRuntime();
      await runtime.run(graph({ pay: receive() }), input, { id });
      await runtime.send(id, "paid", data);
      const { status, results } = await runtime.resume(id);
      expect([status, results.pay]).toEqual(["ok", data]);
    },
  );

  test("is asked for when the run is given an answer", async () => {
    const runtime = createRuntime();
    await runtime.run(payment, input, { id });
    await expect(runtime.resume(id, { answer: "yes" })).rejects.toThrow('waits for the signal "paid"');
  });

  test("that leads to no output fails the run, which names the way it took", async () => {
    const nodes = {
      pay: receive({ timeout: "1h", next: "ship", on_failure: { next: "late" } }),
      ship: { type: "transform", value: 1 },
      late: { type: "output", value: "Late." },
    };
    const { error } = await run(graph(nodes), input, { mock: { pay: {} } });
    expect(error?.message).toContain('"pay" went on to "ship", which leads to none');
  });

  test("may add fields that the node does not declare", async () => {
    const { runtime } = await started(payment);
    await runtime.send(id, "paid", { amount: 1, livemode: false });
    expect((await runtime.resume(id)).output).toEqual({ amount: 1 });
  });

  test.each(["resume", "cancel"])(
    "gets a success only for a repeat once the run has ended by %s",
    async (end) => {
      const { runtime } = await started(payment);
      await runtime.send(id, "paid", { amount: 1 }, { key: "k" });
      await runtime[end](id);
      expect(await runtime.send(id, "paid", { amount: 1 }, { key: "k" })).toEqual({ isRepeat: true });
      for (const key of ["other", undefined])
        await expect(runtime.send(id, "paid", { amount: 1 }, { key })).rejects.toMatchObject({
          code: "run-ended",
        });
      await expect(runtime.send("none", "paid")).rejects.toMatchObject({ code: "unknown-run" });
    },
  );

  test("is refused once the inbox is full, unless it repeats", async () => {
    const { runtime, store } = await started(payment);
    for (let n = 1; n < 50_000; n++) store.post(id, { key: String(n), at: 0 });
    await runtime.send(id, "paid", { amount: 1 }, { key: "last" });
    await expect(runtime.send(id, "paid", { amount: 1 })).rejects.toMatchObject({ code: "too-many-signals" });
    expect(await runtime.send(id, "paid", { amount: 1 }, { key: "last" })).toEqual({ isRepeat: true });
  });

  test("is held to a schema's own check, and without that code cannot fail the run", async () => {
    const output = z.object({ n: z.number().refine((n) => n % 2 === 0, "Must be even.") });
    const { runtime, runtimeWith } = await started(
      defineGraph({ nodes: { pay: { type: "receive", signal: "paid", output } } }),
    );
    await expect(runtime.send(id, "paid", { n: 1 })).rejects.toThrow(/Must be even/);
    await runtimeWith().send(id, "paid", { n: 3 });
    await runtime.send(id, "paid", { n: 4 });
    const heard = recorder();
    expect((await runtime.resume(id, heard)).output).toEqual({ n: 4 });
    expect(heard.named("warning")).toMatchObject([{ code: "invalid-signal" }]);
  });

  test("leaves no credential in the store", async () => {
    const secret = "sk-0123456789abcdefghij";
    const env = { SHOP_API_KEY: secret };
    const { runtime, store } = await started(graph({ pay: receive() }), {}, { env });
    await expect(runtime.send(id, "paid", { secret })).rejects.toMatchObject({ code: "missing-env" });
    await runtime.send(id, "paid", { secret }, { env });
    expect((await runtime.resume(id, { env })).output).toEqual({ secret });
    expect(JSON.stringify([store.inbox(id), store.events(id)])).not.toContain(secret);
  });

  test("cannot be a mock runtime, for a real run", async () => {
    const { runtimeWith } = await started(payment);
    await expect(runtimeWith({ mock: {} }).send(id, "paid", { amount: 1 })).rejects.toThrow(/real run/);
  });
});

describe("mocks", () => {
  test("script the data, which must fit, and timeouts", async () => {
    expect((await run(payment, input, { mock: { pay: { amount: 2 } } })).output).toEqual({ amount: 2 });
    expect((await run(payment, input, { mock: { pay: {} } })).error.code).toBe("invalid-output");
    expect((await run(timed, input, { mock: { pay: { $timeout: true } } })).output).toBe("timeout");
    expect((await run(payment, input, { mock: { pay: { $timeout: true } } })).error.code).toBe(
      "invalid-mock",
    );
  });

  test("wait for a real signal where the script says so, or has nothing", async () => {
    expect((await run(payment, input, { mock: {} })).receiving).toHaveLength(1);
    const mock = { get: [{ n: 1 }, { $wait: true }, { n: -1 }] };
    const { runtime } = await started(collector(), { mock });
    expect((await runtime.resume(id)).state.seen).toEqual([1]);
    await runtime.send(id, "paid", { n: 2 });
    expect((await runtime.resume(id)).state.seen).toEqual([1, 2, -1]);
  });

  test("a dry run goes on with a placeholder", async () => {
    const result = await createRuntime({ dryRun: true }).run(payment, input);
    expect(result).toMatchObject({ status: "ok", output: { amount: expect.any(Number) } });
  });
});
