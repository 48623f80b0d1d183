import {
  createRuntime,
  type Lease,
  memoryStore,
  type Runtime,
  type RuntimeOptions,
  type Store,
  type StoredRun,
} from "@graph/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 20_000, interval: 10 });
const graphOf = (nodes: object) => ({ graph: 1, name: "notes", input: { text: "string" }, nodes });
const NOTE = graphOf({
  note: {
    type: "transform",
    value: "{{ input.text }}",
    remember: { key: "notes", append: true },
    next: "all",
  },
  all: { type: "output", value: "{{ memory.notes }}" },
});
const ASK = graphOf({ ask: { type: "human", prompt: "Go on?" } });
const SLOW = graphOf({ slow: { type: "code", remember: { key: "notes", append: true } } });

function open(store: Store, options: RuntimeOptions = {}): Runtime {
  const runtime = createRuntime({ store, ...options });
  onTestFinished(() => runtime.close());
  return runtime;
}

const ids = async (runtime: Runtime) => (await runtime.list()).map(({ id }) => id).sort();

describe("erase", () => {
  test("a host does not say that another process will finish a run that was erased under it", async () => {
    const store = memoryStore();
    let finish = (_: string) => {};
    const finished = new Promise<string>((resolve) => (finish = resolve));
    const [slow, onWarning] = [vi.fn(() => finished), vi.fn()];
    const run = await open(store, { handlers: { slow } }).host({ onWarning }).start(SLOW, "x");
    await eventually(() => expect(slow).toHaveBeenCalled());
    await store.erase({ namespace: "default" });
    finish("late");
    await expect(run.wait()).rejects.toMatchObject({ code: "unknown-run" });
    expect(onWarning).not.toHaveBeenCalled();
  });

  test("a namespace goes with its forks and mock runs, and no runtime remembers it", async () => {
    const store = memoryStore();
    const [runtime, other] = [open(store), open(store)];
    const ada = { namespace: "ada", thread: "t" };
    await other.run(NOTE, "555-0100", { ...ada, id: "first" });
    await other.fork("first", { from: "all" });
    await other.run(NOTE, "555-0101", { ...ada, mock: {} });
    await other.run(ASK, "555-0102", ada);
    await other.run(NOTE, "555-0100", { namespace: "ada2", thread: "t", id: "kept" });

    expect(await runtime.erase({ namespace: "ada" })).toMatchObject({ runs: 4, threads: 2, unreached: [] });
    expect(await ids(runtime)).toEqual(["kept"]);
    expect((await other.run(NOTE, "new", ada)).output).toEqual(["new"]);
    expect((await other.run(NOTE, "new", { ...ada, mock: {} })).output).toEqual(["new"]);
    expect((await other.run(NOTE, "new", { namespace: "ada2" })).output).toEqual(["555-0100", "new"]);
  });

  test.each([1, 500])(
    "a thread takes what it wrote to memory, and other runs stay whole (%i times)",
    async (times) => {
      const store = memoryStore();
      const [runtime, other] = [open(store), open(store)];
      const number = "555-0100".repeat(times);
      await other.run(NOTE, number, { thread: "ada" });
      await other.prune();
      await other.threads.delete("ada");
      const { id, output } = await other.run(NOTE, "bob's", { thread: "bob" });
      expect(output).toEqual([number, "bob's"]);

      const erased = await runtime.erase({ namespace: "default", thread: "ada" });
      expect(erased).toEqual({ runs: 0, threads: 0, memoryWrites: 1, unreached: [] });
      for (const each of [runtime, other]) expect((await each.get(id)).output).toEqual(output);
      expect((await other.run(NOTE, "new", { thread: "ada" })).output).toEqual(["bob's", "new"]);
    },
  );

  test.each([{}, { thread: "t" }])(
    "a run at work elsewhere stops, and nothing that waits begins (%j)",
    async (place) => {
      const store = memoryStore();
      const signals: AbortSignal[] = [];
      const slow = (_: unknown, { signal }: { signal: AbortSignal }) =>
        new Promise((resolve) => {
          signals.push(signal);
          signal.addEventListener("abort", () => resolve("555-0100"));
        });
      const [runtime, other] = [open(store), open(store, { handlers: { slow } })];
      const ada = { namespace: "ada", thread: "t" };
      const first = other.run(SLOW, "a", ada);
      await eventually(() => expect(signals).toHaveLength(1));
      const second = other.run(NOTE, "555-0101", { ...ada, onBusy: "queue" });
      const settled = Promise.allSettled([first, second]);
      await eventually(async () =>
        expect(await store.records({ kind: "thread-line/1", now: Date.now() })).toHaveLength(1),
      );

      await runtime.erase({ namespace: "ada", ...place });
      expect((await settled)[1].status).toBe("rejected");
      expect(signals[0]?.aborted).toBe(true);
      expect(await ids(runtime)).toEqual([]);
      expect((await other.run(NOTE, "new", ada)).output).toEqual(["new"]);
    },
  );

  test("a name that is missing or empty never means all", async () => {
    const runtime = open(memoryStore());
    await runtime.run(NOTE, "x", { thread: "t", id: "kept" });
    const threads = ["", null, undefined, 1].map((thread) => ({ namespace: "default", thread }));
    for (const given of [
      undefined,
      null,
      "default",
      {},
      { namespace: "" },
      { thread: "t" },
      { namespace: "default", threads: "t" },
      ...threads,
    ])
      await expect(runtime.erase(given as never), JSON.stringify(given)).rejects.toMatchObject({
        code: "invalid-call",
      });
    expect(await ids(runtime)).toEqual(["kept"]);
  });

  test("a run on an executor that is out of reach goes, and is named", async () => {
    const store = memoryStore();
    const runtime = open(store);
    const { id } = await runtime.run(ASK, "x");
    const run = {
      ...((await store.get(id)) as StoredRun),
      id: "far",
      namespace: "ada",
      executor: "elsewhere",
    };
    await store.release(await store.create(run, await runtime.plan(id), await store.events(id)));
    expect(await runtime.erase({ namespace: "ada" })).toMatchObject({ runs: 1, unreached: ["far"] });
  });
});

describe("retain", () => {
  test("hosts prune by when a run ended, page after page, and spare live runs and memory", async () => {
    vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const store = memoryStore();
    const [runtime, other] = [open(store), open(store)];
    const short = graphOf({ done: { type: "output" } });
    await runtime.run(NOTE, "old");
    for (let count = 0; count < 450; count++) await runtime.run(short, "x");
    for (const id of ["paused", "late"]) await runtime.run(ASK, "x", { id });
    vi.setSystemTime(Date.now() + 31 * 86_400_000);
    await runtime.cancel("late");

    const onWarning = vi.fn();
    for (const each of [runtime, other]) each.host({ retain: "30d", onWarning });
    await eventually(async () => expect(await ids(runtime)).toEqual(["late", "paused"]));
    vi.setSystemTime(Date.now() + 31 * 86_400_000);
    await eventually(async () => {
      vi.advanceTimersByTime(60_000);
      expect(await ids(runtime)).toEqual(["paused"]);
    });
    expect(onWarning).not.toHaveBeenCalled();
    expect((await runtime.run(NOTE, "new")).output).toEqual(["old", "new"]);
  });

  test.each([30, "30", "", "0d", "-1d", "1 month", null])("%j is refused", (retain) => {
    expect(() => open(memoryStore()).host({ retain: retain as never })).toThrow(
      /"retain" must be a number and a unit/,
    );
  });
});

describe("usage", () => {
  async function filled(): Promise<Runtime> {
    const store = memoryStore();
    const runtime = open(store);
    for (const [namespace, day, model, cost] of [
      ["b", "2020-01-02", "x/priced", 0.1],
      ["a", "2020-01-02", "x/priced", 0.2],
      ["a", "2020-01-01", "x/unpriced", null],
      ["a", new Date().toISOString().slice(0, 10), "x/free", 0],
    ] as const) {
      const { id } = await runtime.run(NOTE, "x", { namespace });
      const lease = (await store.acquire(id)) as Lease;
      const used = {
        day,
        model,
        calls: 1,
        unpricedCalls: Number(cost === null),
        inputTokens: 7,
        outputTokens: 3,
        cost: cost ?? 0,
      };
      await store.append(lease, (await store.events(id)).length, [], { usage: [used] });
      await store.release(lease);
    }
    await store.reserve("c", [{ run: "r", key: "k", day: "2020-01-03", graph: "g", model: "m", cost: 1 }], {
      since: "2020-01-01",
      maxCost: 9,
    });
    await runtime.erase({ namespace: "a" });
    await runtime.prune();
    return runtime;
  }

  test("it outlasts the runs, sums exactly, and tells unpriced from free", async () => {
    const { rows, total } = await (await filled()).usage({ by: ["model"] });
    expect(rows.map(({ model, cost }) => [model, cost])).toEqual([
      ["x/free", 0],
      ["x/priced", 0.3],
      ["x/unpriced", null],
    ]);
    expect(total).toEqual({ calls: 4, unpricedCalls: 1, inputTokens: 28, outputTokens: 12, cost: 0.3 });
  });

  test("rows come in the order of the groups, for the days and the namespace that were asked for", async () => {
    const runtime = await filled();
    const { rows } = await runtime.usage({ by: ["namespace", "day"], until: "2020-01-02" });
    expect(rows.map((row) => Object.values(row).slice(0, 2).join(" "))).toEqual([
      "a 2020-01-01",
      "a 2020-01-02",
      "b 2020-01-02",
    ]);
    const calls = async (query: object) => (await runtime.usage(query)).total.calls;
    expect(await calls({ since: "30d" })).toBe(1);
    expect(await calls({ since: "2020-01-02", namespace: "a" })).toBe(2);
    expect(await calls({ until: Date.UTC(2020, 0, 1, 23) })).toBe(1);
    expect(await runtime.usage({ by: [], namespace: "none" })).toMatchObject({
      rows: [],
      total: { calls: 0, cost: 0 },
    });
  });

  test.each([
    { by: ["days"] },
    { by: "day" },
    { since: "30" },
    { since: "2030-02-31" },
    { until: Number.NaN },
    { namespace: "" },
    { since: "1d", until: "5d" },
  ])("%j is refused", (query) =>
    expect(open(memoryStore()).usage(query as never)).rejects.toMatchObject({ code: "invalid-call" }),
  );
});
