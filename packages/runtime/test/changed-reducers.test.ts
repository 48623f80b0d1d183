import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { folder, graph } from "./support.ts";

const adds = (total, one) => (total ?? 0) + one;
const throws = () => {
  throw new Error("Broken");
};

/** A graph whose field `n` has the reducer `code.reduce`, which a test may replace as an edit of its file would. */
function project(nodes, reduce, field = {}, others = {}) {
  const code = { reduce, paid: 0 };
  const key = `reducer ${crypto.randomUUID()}`;
  globalThis[key] = code;
  const path = folder({
    "r.mjs": `export const reduce = (a, b) => globalThis["${key}"].reduce(a, b);`,
    "g.graph.json": graph(nodes, {
      state: { n: { type: "any", reduce: "./r.mjs#reduce", ...field }, ...others },
    }),
  });
  const runtime = createRuntime({ store: memoryStore(), handlers: { pay: () => ++code.paid * 10 } });
  const run = (options = {}) => runtime.run(path("g.graph.json"), "go", { id: "r", ...options });
  const statuses = async () => [(await runtime.get("r")).status, (await runtime.list())[0].status];
  return { code, runtime, run, statuses };
}

const pay = { type: "code", set: { n: "{{ result }}" } };
const show = { type: "output", value: "{{ state.n }}" };

test("a failure stands once its reducer is mended, and a resume keeps the work that was done", async () => {
  const { code, runtime, run, statuses } = project({ pay: { ...pay, next: "show" }, show }, throws);
  const failed = await run();
  code.reduce = adds;
  expect(await runtime.get("r")).toEqual(failed);
  expect(await statuses()).toEqual(["failed", "failed"]);
  const resumed = await runtime.resume("r");
  expect([resumed.output, code.paid]).toEqual([10, 1]);
  expect(await runtime.get("r")).toEqual(resumed);
  expect(await statuses()).toEqual(["ok", "ok"]);
  expect([(await runtime.fork("r", { from: "show" })).output, code.paid]).toEqual([10, 1]);
});

test("a run whose last node failed so ends, with its memory and its turn on the thread", async () => {
  const nodes = { pay: { ...pay, remember: { key: "last" } } };
  const { code, runtime, run, statuses } = project(nodes, throws, { scope: "thread" });
  await run({ thread: "t" });
  code.reduce = adds;
  expect(await statuses()).toEqual(["failed", "failed"]);
  expect((await runtime.resume("r")).state).toEqual({ n: 10 });
  let memory: unknown;
  const onEvent = (event) => (memory ??= event.memory);
  expect((await run({ id: "next", thread: "t", onEvent })).state).toEqual({ n: 30 });
  expect(Object.values(memory)).toEqual([{ last: 10 }]);
});

test("retries and resumes that the broken reducer caused are replayed as they went", async () => {
  const nodes = { pay: { ...pay, retry: { count: 1, delay: 0 }, next: "show" }, show };
  const { code, runtime, run } = project(nodes, throws);
  await run();
  const failed = await runtime.resume("r");
  code.reduce = adds;
  expect(await runtime.get("r")).toEqual(failed);
  expect([(await runtime.resume("r")).output, code.paid]).toEqual([40, 4]);
  expect((await runtime.fork("r", { from: "show" })).ok).toBe(true);
});

test("the route that a failed write took stands", async () => {
  const nodes = {
    pay: { ...pay, on_failure: { next: "sorry" }, next: "show" },
    show,
    sorry: { ...show, value: "Sorry" },
  };
  const { code, runtime, run } = project(nodes, throws);
  const result = await run();
  code.reduce = adds;
  expect([result.output, await runtime.get("r")]).toEqual(["Sorry", result]);
});

test("an ended run keeps its state when its reducer gives other values", async () => {
  const nodes = { pay: { ...pay, next: "show" }, show: { ...show, set: { seen: "{{ state.n }}" } } };
  const { code, runtime, run } = project(nodes, adds, {}, { seen: { type: ["any"], reduce: "append" } });
  const result = await run();
  code.reduce = (_, one) => -one;
  expect([result.state, await runtime.get("r")]).toEqual([{ n: 10, seen: [10] }, result]);
});

test("the state that an ending records is plain data, and does not grow with the thread", async () => {
  const many = "{{ range(300) }}";
  const list = { type: ["any"], reduce: "append" };
  const nodes = { pay: { ...pay, set: { n: 1, own: many, kept: many } } };
  const { run } = project(nodes, adds, {}, { own: list, kept: { ...list, scope: "thread" } });
  const ends = [];
  const onEvent = (event) => event.event === "run_end" && ends.push(structuredClone(event.state));
  await run({ thread: "t", onEvent });
  expect((await run({ id: "next", thread: "t", onEvent })).state.kept).toHaveLength(600);
  expect(ends).toEqual(Array(2).fill({ n: 1, own: [...Array(300).keys()] }));
});

test("a run that succeeded stays so when its reducer now throws", async () => {
  const { code, runtime, run, statuses } = project({ pay }, adds);
  await run();
  code.reduce = throws;
  expect(await statuses()).toEqual(["ok", "ok"]);
  const recorded = { ok: true, output: 10, state: { n: 10 }, incomplete: expect.stringContaining("Broken") };
  expect(await runtime.get("r")).toMatchObject(recorded);
  expect(await runtime.resume("r")).toMatchObject(recorded);
  expect(await run({ idempotent: true })).toMatchObject(recorded);
  expect(code.paid).toBe(1);
});

test("a paused run whose reducer now throws is refused until that is put back, and can be cancelled", async () => {
  const nodes = { pay: { ...pay, next: "ask" }, ask: { type: "human", next: { yes: "show", no: [] } }, show };
  const { code, runtime, run, statuses } = project(nodes, adds);
  await run();
  await run({ id: "other" });
  code.reduce = throws;
  expect(await statuses()).toEqual(["paused", "paused"]);
  await expect(runtime.resume("r", { answer: "yes" })).rejects.toMatchObject({
    code: "replay-diverged",
    message: expect.stringContaining("r.mjs#reduce failed: Broken"),
  });
  expect((await runtime.cancel("other")).status).toBe("cancelled");
  code.reduce = adds;
  expect((await runtime.resume("r", { answer: "yes" })).output).toBe(10);
  expect((await runtime.get("other")).status).toBe("cancelled");
});
