import { createRuntime, load, memoryStore } from "@graph/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { graph, latch, provider, recorder, untilAborted } from "./support.ts";

// A token of output costs $1, so each call reserves $10 and is billed $2.
const PRICE = { input: 0, output: 1e6 };
const USED = { inputTokens: 1, outputTokens: 2 };
const ask = (more = {}) => ({ type: "agent", prompt: "Go.", model: "dear", max_tokens: 10, ...more });
const priced = (nodes, rest = {}) =>
  graph(nodes, { models: { dear: { model: "test/model", price: PRICE } }, ...rest });
const ONE = priced({ a: ask() });
const TWO = priced({ a: ask({ next: "b" }), b: ask() });
const ACME = { namespace: "acme" };
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 });

function setUp(replies: unknown = ["fine"], store = memoryStore(), more = {}) {
  const model = provider(replies, USED);
  const runtime = createRuntime({ store, providers: [model], ...more });
  onTestFinished(() => runtime.close());
  return { runtime, budgets: runtime.budgets, store, requests: model.requests };
}

/** Another process's connection, with some methods replaced. */
const connection = (store, own = {}) =>
  new Proxy(store, {
    get: (_, name) =>
      own[name] ?? (typeof store[name] === "function" ? store[name].bind(store) : store[name]),
  });

function fakeTime(at: string, ...toFake: ("setTimeout" | "clearTimeout")[]) {
  vi.useFakeTimers({ now: Date.parse(at), toFake: ["Date", ...toFake] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Starts a run and lets go of it as a killed process would, once its call is sent or only reserved. */
async function killedRun(store, when: "sent" | "reserved") {
  const there = latch();
  const stop = () => {
    there.open();
    return new Promise(() => {});
  };
  const reserve = (...args) => store.reserve(...args) && stop();
  const { runtime } = setUp(
    stop,
    connection(store, { endReservations() {}, ...(when === "reserved" && { reserve }) }),
  );
  runtime.run(ONE, "x", { ...ACME, id: "killed" }).catch(() => {});
  await there.opened;
  await runtime.close();
}

describe("a cap on cost", () => {
  test("fails the run that meets it, which goes on when there is room and repeats no call", async () => {
    fakeTime("2030-01-31T12:00Z");
    const { runtime, budgets, requests } = setUp();
    await runtime.run(ONE, "x", ACME);
    await budgets.set("acme", { maxCost: 13, per: "day" });
    const failed = await runtime.run(TWO, "x", ACME);
    expect(failed.error).toMatchObject({ code: "budget-exceeded", node: "b" });
    expect(failed.error.message).toContain(
      '"acme" is $13 a day, and $4 is spent. It renews on 2030-02-01 at 00:00 UTC',
    );
    expect((await runtime.resume(failed.id)).error.code).toBe("budget-exceeded");
    expect((await runtime.run(TWO, "x", { namespace: "other" })).ok).toBe(true);
    await budgets.set("acme", { maxCost: 14 });
    expect(await runtime.resume(failed.id)).toMatchObject({ ok: true, usage: { modelCalls: 2, cost: 4 } });
    expect(requests).toHaveLength(5);
    expect(await budgets.get("acme")).toMatchObject({ per: "day", spent: 6, reserved: 0, left: 8 });
  });

  test("is not retried, routed, caught or passed to a fallback", async () => {
    const handlers = {
      a: (_, context) => context.model("Go.").catch(() => "caught"),
    };
    const { runtime, budgets, requests } = setUp(["fine"], memoryStore(), { handlers });
    await budgets.set("acme", { maxCost: 5 });
    const models = {
      dear: { model: "test/model", price: PRICE },
      free: { model: "test/free", price: { input: 0, output: 0 } },
    };
    for (const a of [
      ask({ retry: 2 }),
      ask({ on_failure: "skip" }),
      ask({ fallback_models: ["free"] }),
      { type: "code", model: "dear" },
    ])
      expect((await runtime.run(graph({ a }, { models }), "x", ACME)).error?.code).toBe("budget-exceeded");
    expect(requests).toEqual([]);
    expect((await runtime.run(graph({ a: ask({ model: "free" }) }, { models }), "x", ACME)).ok).toBe(true);
  });

  test("holds for a run in flight when it is set, and stops holding when it is removed", async () => {
    const store = memoryStore();
    const other = setUp([], connection(store)).budgets;
    const { runtime } = setUp(async (_request, _signal, position) => {
      if (position === 0) await other.set("acme", { maxCost: 11 });
      return "fine";
    }, store);
    const { id, error } = await runtime.run(TWO, "x", ACME);
    expect(error).toMatchObject({ code: "budget-exceeded", node: "b" });
    expect([await other.remove("acme"), await other.remove("acme")]).toEqual([true, false]);
    expect((await runtime.resume(id)).ok).toBe(true);
  });

  test("lets 1,000 runs in two processes use all but one call's reservation, with few requests to the store", async () => {
    const store = memoryStore();
    let [asked, billed, inFlight, most] = [0, 0, 0, 0];
    const reserve = async (...args) => {
      asked++;
      return store.reserve(...args);
    };
    const reply = async () => {
      most = Math.max(most, billed + 10 * ++inFlight);
      await new Promise(setImmediate);
      inFlight--;
      billed += 2;
      return "fine";
    };
    const both = [0, 1].map(() => setUp(reply, connection(store, { reserve })).runtime);
    await both[0].budgets.set("acme", { maxCost: 1000 });
    const loaded = await load(ONE);
    const results = await Promise.all(
      Array.from({ length: 1000 }, (_, at) => both[at % 2].run(loaded, "x", ACME)),
    );
    expect([billed, results.filter(({ ok }) => ok).length]).toEqual([992, 496]);
    expect(new Set(results.map(({ error }) => error?.code))).toEqual(new Set([undefined, "budget-exceeded"]));
    expect(most).toBeLessThanOrEqual(1000);
    expect(asked).toBeLessThan(2000);
  }, 60_000);

  test("keeps a call waiting outside its timeout, until it is raised or the run is cancelled", async () => {
    const { runtime, budgets, requests } = setUp((_request, signal, position) =>
      position === 0 ? untilAborted(signal) : "fine",
    );
    await budgets.set("acme", { maxCost: 15 });
    const first = runtime.run(ONE, "x", { ...ACME, id: "first" });
    await eventually(() => expect(requests).toHaveLength(1));
    const timed = priced({ a: ask({ timeout: 60 }) });
    const heard = [recorder(), recorder()];
    const [gone, kept] = heard.map((each, at) => runtime.run(timed, "x", { ...ACME, ...each, id: `r${at}` }));
    for (const each of heard) await each.until("queued");
    await runtime.cancel("r0");
    expect((await gone).usage.modelCalls).toBe(0);
    await budgets.set("acme", { maxCost: 20 });
    expect((await kept).ok).toBe(true);
    await runtime.cancel("first");
    await first;
    expect(await budgets.get("acme")).toMatchObject({ spent: 12, unreported: 10, reserved: 0 });
  });

  test("ends the wait for a call that never ends", async () => {
    const { runtime, budgets, requests } = setUp((_request, signal) => untilAborted(signal));
    await budgets.set("acme", { maxCost: 15 });
    runtime.run(priced({ a: ask({ timeout: 86_400 }) }), "x", ACME).catch(() => {});
    await eventually(() => expect(requests).toHaveLength(1));
    const heard = recorder();
    const waiting = runtime.run(priced({ a: ask({ timeout: 86_400 }) }), "x", { ...ACME, ...heard });
    await heard.until("queued");
    fakeTime(new Date(Date.now() + 16 * 60_000).toISOString());
    expect((await waiting).error.message).toContain("Calls that have not ended in 15 minutes hold $10.");
  });

  test("counts a call for the day on which it was reserved, and renews by the UTC day or month", async () => {
    fakeTime("2030-01-30T23:59:59Z");
    const { runtime, budgets, store } = setUp(() => {
      vi.setSystemTime(Date.now() + 2000);
      return "fine";
    });
    await budgets.set("acme", { maxCost: 10, per: "day" });
    expect((await runtime.run(TWO, "x", ACME)).ok).toBe(true);
    expect((await store.usage()).map(({ day, cost }) => `${day} ${cost}`)).toEqual([
      "2030-01-30 2",
      "2030-01-31 2",
    ]);
    expect(await budgets.set("acme", { per: "month" })).toMatchObject({
      spent: 4,
      renewsAt: Date.UTC(2030, 1),
    });
    const { id, ok } = await runtime.run(ONE, "x", ACME);
    vi.setSystemTime(Date.UTC(2030, 1));
    expect([ok, (await runtime.resume(id)).ok]).toEqual([false, true]);
  });

  test("refuses a model with no price, and a call with no bound", async () => {
    const { runtime, budgets, requests } = setUp();
    await budgets.set("acme", { maxCost: 1e9 });
    const unpriced = await runtime.run(graph({ a: ask({ model: "test/other" }) }), "x", ACME);
    expect(unpriced.error).toMatchObject({
      code: "unpriced-model",
      message: expect.stringContaining('"acme"'),
    });
    const dear = {
      model: "test/model",
      price: { input: 1, output: 1 },
      options: { tools: [{ type: "web_search" }] },
    };
    const unbounded = await runtime.run(graph({ a: ask() }, { models: { dear } }), "x", ACME);
    expect(unbounded.error).toMatchObject({
      code: "budget-exceeded",
      message: expect.stringContaining('"context"'),
    });
    expect(requests).toEqual([]);
  });

  test("lowers a default limit on output to what is left, and a resume asks again for an answer that this cut off", async () => {
    const cut = async function* ({ maxTokens }) {
      yield { type: "text", text: "So" };
      yield { type: "finish", reason: "length", usage: { inputTokens: 1, outputTokens: maxTokens } };
    };
    const { runtime, budgets, requests } = setUp(["fine", cut, "fine"]);
    await budgets.set("acme", { maxCost: 40 });
    const open = priced({ a: ask({ max_tokens: undefined, next: "b" }), b: ask({ max_tokens: undefined }) });
    const { id, error } = await runtime.run(JSON.parse(JSON.stringify(open)), "x", ACME);
    expect(requests.map(({ maxTokens }) => maxTokens)).toEqual([40, 38]);
    expect(error.message).toMatch(/cut off at 38 tokens.*"acme"/);
    await budgets.set("acme", { maxCost: 1e6 });
    expect((await runtime.resume(id)).ok).toBe(true);
  });

  test("reserves no more than the run's own max_cost lets it spend", async () => {
    const { runtime, budgets } = setUp(async () => String((await budgets.get("acme")).reserved));
    await budgets.set("acme", { maxCost: 1e6 });
    const own = priced({ a: { type: "agent", prompt: "Go.", model: "dear" } }, { limits: { max_cost: 30 } });
    expect((await runtime.run(own, "x", ACME)).output).toBe("30");
  });

  test("counts lost calls at their worst and refused ones not at all, and totals are the runs' costs", async () => {
    const error = (more) => Object.assign(new Error("No."), { retryAfterMs: 1, ...more });
    const replies = [
      error({ retryable: true }),
      error({ retryable: true, unbilled: false }),
      error({ unbilled: true }),
      "fine",
    ];
    const { runtime, budgets, store } = setUp(replies);
    await budgets.set("acme", { maxCost: 100 });
    const retrying = priced({ a: ask({ retry: 1, next: "b" }), b: ask() });
    const { id, usage } = await runtime.run(retrying, "x", ACME);
    expect(usage).toMatchObject({ cost: 4, unreported: { cost: 10 } });
    await runtime.fork(id, { from: "b" });
    await runtime.resume(id);
    await budgets.set("acme", { maxCost: 0 });
    for (const mode of [{ mock: {} }, { dryRun: true }])
      expect((await runtime.run(TWO, "x", { ...ACME, ...mode })).ok).toBe(true);
    await runtime.prune();
    expect(await store.usage()).toMatchObject([{ cost: 6, unreported: 10, reserved: 0 }]);
  });

  test("counts a call that its timeout stopped, before the retry reserves", async () => {
    const { runtime, budgets } = setUp((_request, signal, position) =>
      position === 0 ? untilAborted(signal) : "fine",
    );
    await budgets.set("acme", { maxCost: 19 });
    const { error } = await runtime.run(priced({ a: ask({ timeout: 0.3, retry: 1 }) }), "x", ACME);
    expect(error.message).toContain("$10 is spent");
  });

  test.each([
    ["sent", "resumed", 10],
    ["reserved", "resumed", 0],
    ["sent", "cancelled", 10],
    ["sent", "erased", 10],
    ["sent", "waited for", 10],
    ["reserved", "waited for", 0],
  ] as const)(
    "a killed run whose call was %s, and which is %s, counts $%d once",
    async (when, fate, lost) => {
      const { runtime, budgets, store } = setUp();
      await budgets.set("acme", { maxCost: lost + 15 - (fate === "waited for" ? lost / 2 + 1 : 0) });
      await killedRun(store, when);
      expect(await budgets.get("acme")).toMatchObject({ spent: 0, reserved: 10 });
      if (fate === "waited for") expect((await runtime.run(ONE, "x", ACME)).ok).toBe(lost === 0);
      if (fate === "erased") await store.erase(ACME);
      else await (fate === "resumed" ? runtime.resume("killed") : runtime.cancel("killed"));
      await runtime.prune();
      expect(await budgets.get("acme")).toMatchObject({ unreported: lost, reserved: 0 });
    },
  );

  test("a store that fails stops the run as a crash would, and no node hears of it", async () => {
    const { runtime: sound, budgets, store } = setUp();
    await budgets.set("acme", { maxCost: 10 });
    const { runtime } = setUp(
      ["fine"],
      connection(store, { reserve: () => Promise.reject(new Error("Down.")) }),
    );
    await expect(
      runtime.run(priced({ a: ask({ on_failure: "skip" }) }), "x", { ...ACME, id: "r" }),
    ).rejects.toThrow("Down.");
    expect((await sound.resume("r")).output).toBe("fine");
  });
});

describe("a limit on runs", () => {
  const HOLD = graph({ hold: { type: "code" } });
  const ASK = graph({
    ask: { type: "human", prompt: "Go?", next: { yes: "hold", no: [] } },
    hold: { type: "code" },
  });
  const REFUSED = { code: "too-many-runs" };

  async function limited() {
    const gate = latch();
    const hold = (_, { input }) => (input.task === "fail" ? Promise.reject(new Error("No.")) : gate.opened);
    const all = setUp([], memoryStore(), { handlers: { hold } });
    await all.budgets.set("acme", { maxRuns: 1 });
    return { ...all, gate, host: all.runtime.host({ sweepSeconds: 0.01 }) };
  }

  test("refuses each way of coming alive, but no repeat, cancel or other namespace", async () => {
    const { runtime, host, gate, budgets } = await limited();
    for (const id of ["paused", "unwanted"]) await runtime.run(ASK, "x", { ...ACME, id });
    await runtime.run(HOLD, "fail", { ...ACME, id: "failed" });
    const start = () => host.start(HOLD, "x", { ...ACME, id: "live", idempotent: true });
    const live = await start();
    await expect(runtime.run(HOLD, "x", ACME)).rejects.toMatchObject(REFUSED);
    await expect(runtime.resume("paused", { answer: "yes" })).rejects.toMatchObject(REFUSED);
    await expect(runtime.resume("failed")).rejects.toMatchObject(REFUSED);
    await expect(runtime.fork("failed", { from: "hold" })).rejects.toMatchObject(REFUSED);
    expect((await start()).id).toBe("live");
    expect((await runtime.cancel("unwanted")).status).toBe("cancelled");
    await host.start(HOLD, "x", { namespace: "other" });
    expect(await budgets.get("acme")).toMatchObject({ running: 1 });
    gate.open("done");
    await live.wait();
    expect((await runtime.resume("paused", { answer: "yes" })).output).toBe("done");
  });

  test("lets one of many simultaneous answers through, and takes none of the others", async () => {
    const { runtime, host, store } = await limited();
    const ids = ["a", "b", "c", "d"];
    for (const id of ids) await runtime.run(ASK, "x", { ...ACME, id });
    const outcomes = await Promise.allSettled(ids.map((id) => host.resume(id, { answer: "yes" })));
    expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    expect(ids.flatMap((id) => store.inbox(id))).toHaveLength(1);
  });

  test("gives back the slot of a resume that fails before the run goes on", async () => {
    const { runtime, store } = await limited();
    await runtime.run(ASK, "x", { ...ACME, id: "r" });
    const broken = connection(store, { post: () => Promise.reject(new Error("Down.")) });
    const other = setUp([], broken, { handlers: { hold() {} } }).runtime;
    await expect(other.resume("r", { answer: "yes" })).rejects.toThrow("Down.");
    expect(await runtime.list()).toMatchObject([{ status: "paused" }]);
  });

  test("keeps a run whose time has come waiting for a slot, however often a host tries", async () => {
    const { runtime, host, gate, store } = await limited();
    const timed = graph({ ask: { type: "human", prompt: "Go?", timeout: 3600, on_failure: "skip" } });
    await runtime.run(timed, "x", { ...ACME, id: "due" });
    await host.start(HOLD, "x", ACME);
    fakeTime(new Date(Date.now() + 7_200_000).toISOString());
    const sweeps = vi.spyOn(store, "due");
    await eventually(() => expect(sweeps.mock.calls.length).toBeGreaterThan(5));
    expect(await store.get("due")).toMatchObject({ status: "paused", takeovers: 0 });
    gate.open("done");
    expect((await host.wait("due")).ok).toBe(true);
  });
});

test("setting one limit keeps the others, also from two processes at once", async () => {
  const { budgets } = setUp();
  await Promise.all([
    budgets.set("b", { maxCost: 5 }),
    budgets.set("b", { maxRuns: 2 }),
    budgets.set("a", { maxRuns: 1 }),
  ]);
  expect(await budgets.list()).toMatchObject([
    { namespace: "a" },
    { maxCost: 5, per: "month", maxRuns: 2, left: 5 },
  ]);
  expect(await budgets.set("b", { maxCost: null })).toEqual({
    namespace: "b",
    maxRuns: 2,
    running: 0,
    spent: 0,
    unreported: 0,
    reserved: 0,
  });
});

test.each([
  ["n", {}, "Give"],
  ["n", { maxCost: -1 }, '"maxCost" must be'],
  ["n", { maxCost: "5" }, '"maxCost" must be'],
  ["n", { maxCost: Number.NaN }, '"maxCost" must be'],
  ["n", { maxCost: 1, per: "week" }, '"per" must be'],
  ["n", { per: "day" }, "no cap on its cost"],
  ["n", { maxRuns: 1.5 }, '"maxRuns" must be'],
  ["n", { maxRuns: null }, "no limit"],
  ["n", { max_cost: 1 }, "maxCost"],
  ["", { maxCost: 1 }, '"namespace" must be'],
])("the budget %j %j is refused", async (namespace, limits, message) => {
  await expect(setUp().budgets.set(namespace, limits)).rejects.toThrow(message);
});
