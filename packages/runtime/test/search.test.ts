import { createRuntime, memoryStore, summarizeJournal } from "@graph/runtime";
import { expect, test } from "vitest";
import { folder, graph, provider } from "./support.ts";

const PRICED = graph(
  {
    draft: { type: "agent", prompt: "Write.", model: "cheap", next: "polish" },
    polish: { type: "agent", prompt: "Write.", model: "cheap" },
  },
  { models: { cheap: { model: "test/model", price: { input: 1000, output: 2000 } } } },
);

async function withRuns() {
  const file = folder({ "a.graph.json": PRICED })("a.graph.json");
  const store = memoryStore();
  const runtime = createRuntime({ store, providers: [provider(["text"])] });
  await runtime.run(file, "x", { id: "real", thread: "t" });
  await runtime.run(file, "x", { id: "mock", mock: {} });
  await runtime.run(PRICED, "x", { id: "dry", dryRun: true, thread: "t" });
  await runtime.fork("real", { id: "real-fork", from: "polish" });
  return { runtime, store, file };
}

test("runs are listed by mode, file, original and the start of their id, with what they cost", async () => {
  const { runtime, file } = await withRuns();
  const ids = async (filter) => (await runtime.list(filter)).map(({ id }) => id).join(" ");
  expect(await ids({ mode: "dry" })).toBe("dry");
  expect(await ids({ file, namespace: "default" })).toBe("real-fork mock real");
  expect(await ids({ forkOf: "real" })).toBe("real-fork");
  expect(await ids({ idPrefix: "real" })).toBe("real-fork real");
  const [, second] = await runtime.list({ namespace: "default", limit: 2 });
  expect(await ids({ namespace: "default", after: second })).toBe("mock real");
  for (const { id, cost } of await runtime.list()) expect(cost).toBe((await runtime.get(id)).usage.cost);
  expect(await runtime.list({ thread: "t" })).toMatchObject([{ cost: 0.04 }]);
});

test("usage counts each real call once, under the model that it was sent to, and outlasts pruning", async () => {
  const { runtime, store } = await withRuns();
  await runtime.prune();
  const totals = await store.usage();
  expect(totals.map(({ model }) => model)).toContain("test/model");
  const sum = (amount) => totals.reduce((all, total) => all + total[amount], 0);
  expect([sum("calls"), sum("inputTokens"), sum("cost")]).toEqual([3, 30, expect.closeTo(0.06)]);
});

test("a journal's summary is what its run's record says", async () => {
  const { store } = await withRuns();
  for (const { id, mode, file, forkOf, cost } of await store.list())
    expect(summarizeJournal(await store.events(id))).toMatchObject({ mode, file, forkOf, cost });
});

test.each([
  [{ mode: "fake" }, '"mode" must be one of real, mock, dry.'],
  [{ since: "today" }, '"since" must be milliseconds since the epoch.'],
  [{ after: "id" }, '"after" must be the last run of the page before.'],
])("the filter %j is refused", async (filter, message) => {
  await expect(createRuntime().list(filter)).rejects.toThrow(message);
});

test("a store that passes over a condition gives an error, and no wrong list", async () => {
  const { runtime, store } = await withRuns();
  const list = store.list.bind(store);
  store.list = ({ status, graph, thread, namespace, limit }) =>
    list({ status, graph, thread, namespace, limit });
  expect(await runtime.list({ thread: "t" })).toHaveLength(1);
  for (const filter of [{ mode: "dry" }, { forkOf: "real" }, { idPrefix: "m" }, { until: 1 }])
    await expect(runtime.list(filter)).rejects.toThrow(`does not meet ${JSON.stringify(filter)}`);
});

test("a store of version 1 is refused, with the way to upgrade it", () => {
  expect(() => createRuntime({ store: { apiVersion: 1 } })).toThrow(/apiVersion: 2.*"Upgrading a store"/);
});
