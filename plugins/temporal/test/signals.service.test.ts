import { createRuntime } from "@graph/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { graph, latch, recorder } from "../../../packages/runtime/test/support.ts";
import { eventually, useTemporal } from "./support.ts";

const { cluster, historiesOf } = useTemporal({
  config: {
    "history.transferProcessorMaxPollRPS": 1000,
    "system.enableActivityEagerExecution": true,
    "limit.historyCount.suggestContinueAsNew": 100,
  },
});
const receive = (more = {}) => ({ type: "receive", signal: "paid", ...more });

test("signals reach a workflow once and in order, early or not, across continue-as-new", async () => {
  const { runtime, workflowOf } = await cluster({ handlers: { book: () => null } });
  const till = graph(
    {
      open: receive({ signal: "open", next: "get" }),
      get: receive({ output: { n: "integer" }, set: { seen: "{{ [result.n] }}" }, next: "book" }),
      book: { type: "code", next: "more" },
      more: {
        type: "gate",
        rules: [{ if: "results.get.n >= 0", choice: "yes" }],
        default: "no",
        max_visits: 20,
        on_exhausted: "no",
        next: { yes: "get", no: [] },
      },
    },
    { state: { seen: { type: ["integer"], reduce: "append" } } },
  );
  const { id, receiving } = await runtime.run(till, "go");
  expect(receiving).toMatchObject([{ signal: "open" }]);
  for (let n = 0; n < 10; n++) {
    if (n === 3) await runtime.send(id, "open");
    for (const _ of ["first", "repeat"]) await runtime.send(id, "paid", { n }, { key: `k${n}` });
    if (n > 6) await eventually(async () => expect((await runtime.get(id)).state.seen).toContain(n));
  }
  await runtime.send(id, "paid", { n: -1 });
  await eventually(async () => expect((await runtime.get(id)).status).toBe("ok"));
  expect((await runtime.get(id)).state.seen).toEqual([...Array(10).keys(), -1]);
  expect((await historiesOf(await workflowOf(id))).length).toBeGreaterThan(1);
});

test("a workflow takes a signal while a worker is busy, and times out without one", async () => {
  const busy = latch();
  const { runtime } = await cluster({ handlers: { work: () => busy.opened } });
  const heard = recorder();
  const nodes = {
    pay: receive(),
    work: { type: "code", next: "again" },
    again: receive({ timeout: "200ms" }),
  };
  const running = runtime.run(graph(nodes, { start: ["pay", "work"] }), "go", { id: "r", ...heard });
  await heard.until("receiving", "pay");
  await runtime.send("r", "paid", 1);
  await heard.until("done", "pay");
  busy.open(null);
  await running;
  await eventually(async () =>
    expect(await runtime.get("r")).toMatchObject({
      results: { pay: 1 },
      error: { code: "timeout", node: "again" },
    }),
  );
});

test("more signals may be kept than fit in one of Temporal's payloads", async () => {
  const { runtime } = await cluster();
  const nodes = {
    open: receive({ signal: "open", next: "all" }),
    all: { type: "map", over: "{{ range(24) }}", each: receive(), next: "count" },
    count: { type: "transform", value: "{{ size(previous) }}" },
  };
  const { id } = await runtime.run(graph(nodes), "go");
  for (let n = 0; n < 24; n++) await runtime.send(id, "paid", `${n} `.repeat(80_000));
  await runtime.send(id, "open");
  await eventually(async () => expect((await runtime.get(id)).output).toBe(24));
});

/** Stores a signal, and gets no further. */
async function sendAndDie(store, id: string) {
  const wake = () => Promise.reject(new Error("Killed."));
  const sender = createRuntime({ store, executor: { apiVersion: 1, place: async () => "", wake } });
  await expect(sender.send(id, "paid", 7, { key: "k" })).rejects.toThrow("Killed.");
}

test.each([
  ["has paused", ["pay"]],
  ["is busy", ["pay", "work"]],
])("a signal whose sender died wins over the timeout of a run that %s", async (_, start) => {
  const busy = latch();
  const { runtime, store } = await cluster({ handlers: { work: () => busy.opened } });
  const heard = recorder();
  const nodes = { pay: receive({ timeout: "2s" }), ...(start[1] && { work: { type: "code" } }) };
  const running = runtime.run(graph(nodes, { start }), "go", { id: "r", ...heard });
  await (start[1] ? heard.until("receiving", "pay") : running);
  await sendAndDie(store, "r");
  const outcome = await eventually(async () => {
    const found = (await runtime.events("r")).find(({ event }) => event === "result" || event === "failure");
    expect(found).toBeDefined();
    return found;
  });
  busy.open(null);
  await running;
  expect(outcome).toMatchObject({ event: "result", node: "pay", value: 7 });
});

test("an answer whose sender died wins over the timeout of a run that is busy", async () => {
  const busy = latch();
  const { runtime, store } = await cluster({ handlers: { work: () => busy.opened } });
  const heard = recorder();
  const nodes = { ask: { type: "human", prompt: "Ship?", timeout: "1s" }, work: { type: "code" } };
  const running = runtime.run(graph(nodes, { start: ["ask", "work"] }), "go", { id: "r", ...heard });
  await heard.until("wait", "ask");
  const [{ id: key }] = (await runtime.get("r")).waiting;
  const { at } = (await runtime.events("r"))[0];
  await store.post("r", { key, at, value: { choice: "yes" } });
  const outcome = await eventually(async () => {
    const found = (await runtime.events("r")).find(({ event }) => event === "answer" || event === "wake");
    expect(found).toBeDefined();
    return found;
  });
  busy.open(null);
  await running;
  expect(outcome).toMatchObject({ event: "answer", node: "ask" });
});

test("a retry wakes the run whose signal's sender died", async () => {
  const { runtime, store } = await cluster();
  const { id } = await runtime.run(graph({ pay: receive() }), "go");
  await sendAndDie(store, id);
  expect(await runtime.send(id, "paid", 8, { key: "k" })).toEqual({ isRepeat: true });
  await eventually(async () => expect((await runtime.get(id)).output).toBe(7));
});

test("workers hide a webhook's secret, whatever its variable is called", async () => {
  vi.stubEnv("SHOP_HOOK", "an-unusual-value");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { runtime, store } = await cluster({ handlers: { show: () => process.env.SHOP_HOOK } });
  const triggers = [{ webhook: "shop", secret_env: "SHOP_HOOK" }];
  const { id, status } = await runtime.run(graph({ show: { type: "code" } }, { triggers }), "go");
  expect(status).toBe("ok");
  expect(JSON.stringify(await store.events(id))).not.toContain("an-unusual-value");
});

test("media comes with an input and a signal, and a worker reads it and makes more, outside the history", async () => {
  const join = async (_, { input, previous, media }) =>
    media.put(new Blob([await media.get(input.file), await media.get(previous.file)]));
  const { runtime, workflowOf } = await cluster({ handlers: { join } });
  const nodes = { get: receive({ output: { file: "media" }, next: "join" }), join: { type: "code" } };
  const long = "x".repeat(3_000_000);
  const { id } = await runtime.run(graph(nodes, { input: { file: "media" } }), new Blob([long]));
  await runtime.send(id, "paid", { file: new Blob(["!"]) });
  await eventually(async () => expect((await runtime.get(id)).status).toBe("ok"));
  const file = await runtime.media.get((await runtime.get(id)).output);
  expect((await file.text()) === `${long}!`).toBe(true);
  expect(JSON.stringify(await historiesOf(await workflowOf(id))).length).toBeLessThan(1_000_000);
});
