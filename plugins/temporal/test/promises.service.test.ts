import { memoryStore, ProviderError } from "@graph/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { calls, graph, onTestModel, provider, sleep, tool } from "../../../packages/runtime/test/support.ts";
import { noise } from "../../../packages/runtime/test/texts.ts";
import { useTemporal } from "./support.ts";

const { cluster, historiesOf } = useTemporal();

test("a retry on any worker gives each call its own key", async () => {
  const paid = new Map();
  const pays = (...people) => calls(...people.map((to) => ["pay", { to }]));
  const { runtime } = await cluster({
    providers: [provider([pays("alice", "alice"), "?", pays("bob", "alice", "alice"), { n: 1 }])],
    tools: [tool("pay", ({ to }, { key }) => paid.set(key, paid.get(key) ?? to).size)],
  });
  const clerk = {
    type: "agent",
    prompt: "Pay.",
    tools: "pay",
    output: { n: "number" },
    repairs: 0,
    retry: 1,
  };
  expect((await runtime.run(graph({ clerk }, onTestModel), "go")).ok).toBe(true);
  expect([...paid.values()]).toEqual(["alice", "alice", "bob"]);
});

test("a document that many items attach is stored once, with all that the history refers to", async () => {
  const store = memoryStore();
  const [given, appended] = [vi.spyOn(store, "putChunks"), vi.spyOn(store, "append")];
  const model = provider(["ok"]);
  const { runtime } = await cluster({ store, providers: [model] });
  const data = noise(500_000);
  const each = { type: "agent", prompt: "Question {{ item }}", attach: ["{{ input.task }}"] };
  const source = graph({ all: { type: "map", over: "{{ range(10) }}", each } }, onTestModel);
  expect((await runtime.run(source, `data:application/pdf;base64,${data}`)).ok).toBe(true);
  expect(model.requests.map(({ messages }) => messages[0].attachments[0].data === data)).toEqual(
    Array(10).fill(true),
  );
  const all = [
    ...given.mock.calls.map((call) => call[1]),
    ...appended.mock.calls.map((call) => call[3]?.chunks),
  ];
  const texts = new Set(all.flatMap((chunks) => chunks?.added ?? []).map(({ text }) => text));
  expect([...texts].join("").length).toBeLessThan(2 * data.length);
});

test("a failed turn that is resumed late adds to its thread", async () => {
  let isDown = true;
  const add = (_, { input }) => (isDown && input.n === 1 ? Promise.reject(new Error("Down.")) : input.n);
  const { runtime } = await cluster({ handlers: { add } });
  const state = { total: { type: "number", reduce: "sum", scope: "thread" } };
  const source = graph(
    { add: { type: "code", set: { total: "{{ result }}" } } },
    { input: { n: "number" }, state },
  );
  const turn = (n) => runtime.run(source, { n }, { id: `turn-${n}`, thread: "t" });
  for (const n of [10, 1, 100]) await turn(n);
  isDown = false;
  expect((await runtime.resume("turn-1")).state.total).toBe(111);
  expect((await turn(1000)).state.total).toBe(1111);
});

test.each([
  ["the run's slots", { max_parallel: 1 }, 100],
  ["a worker's", { max_parallel: 8 }, 1],
])("a timeout leaves out the wait for %s", async (_, limits, slots) => {
  const { runtime } = await cluster(
    { tools: [tool("work", ({ ms }) => sleep(ms).then(() => ms))] },
    { count: 1, slots },
  );
  const each = { type: "tool", tool: "work", with: { ms: "{{ item }}" }, timeout: "4s", on_failure: "skip" };
  const over = [...Array(6).fill(900), 6000];
  const { output } = await runtime.run(graph({ all: { type: "map", over, each } }, { limits }), "go");
  expect(output).toEqual([...Array(6).fill(900), null]);
});

test("a timeout leaves out the wait for a rate limit, and counts the call after it", async () => {
  const refusal = new ProviderError("rate-limited", "Slow down.", { retryable: true, retryAfterMs: 5000 });
  const model = provider(({ messages }, _, position) =>
    position === 0 ? refusal : sleep(Number(messages[0].content)).then(() => "fine"),
  );
  const { runtime } = await cluster({ providers: [model] }, { count: 1 });
  const each = { type: "agent", prompt: "{{ item }}", timeout: "3s", on_failure: "skip" };
  const file = graph({ all: { type: "map", over: [0, 6000], max_parallel: 1, each } }, onTestModel);
  expect((await runtime.run(file, "go")).output).toEqual(["fine", null]);
});

test("the workflow shrinks a default max_tokens to what is left, and counts a lost request", async () => {
  const lost = new ProviderError("model-failed", "Lost.", {
    retryable: true,
    retryAfterMs: 0,
    unbilled: false,
  });
  const model = provider([lost, "fine"], { inputTokens: 10, outputTokens: 1000 });
  const { runtime } = await cluster({ providers: [model] }, { count: 1 });
  const file = graph(
    {
      first: { type: "agent", prompt: "x", max_tokens: 1000, next: "all" },
      all: { type: "map", over: [1, 2, 3], each: { type: "agent", prompt: "x" } },
    },
    {
      models: { m: { model: "test/model", price: { input: 0, output: 1000 } } },
      defaults: { model: "m" },
      limits: { max_cost: 5, max_model_calls: 4 },
    },
  );
  expect(await runtime.run(file, "go")).toMatchObject({
    ok: true,
    usage: { modelCalls: 4, cost: 4, unreported: { calls: 1, cost: 1 } },
  });
  expect(model.requests.map(({ maxTokens }) => maxTokens)).toEqual([1000, 1000, 3000, 2000, 1000]);
});

test("credentials flow between workers, and neither the store nor the history has them", async () => {
  vi.stubEnv("MY_TOKEN", "made-up-token");
  onTestFinished(() => void vi.unstubAllEnvs());
  const [store, got] = [memoryStore(), []];
  const both = "made-up-token made-up-customer";
  const { runtime, workflowOf } = await cluster({
    store,
    envFor: () => ({ CUSTOMER_KEY: "made-up-customer" }),
    handlers: { get: (_, { step }) => step("s", () => both), big: () => both.repeat(1000) },
    tools: [tool("use", (args) => got.push(args))],
  });
  const nodes = {
    get: { type: "code", next: "big" },
    big: { type: "code", next: "ask" },
    ask: { type: "human", prompt: "Well?", form: { text: "string" }, next: "use" },
    use: {
      type: "tool",
      tool: "use",
      with: { got: "{{ results.get }}", told: "{{ previous.text }}", size: "{{ size(results.big) }}" },
    },
  };
  const chunks = vi.spyOn(store, "putChunks");
  const { id } = await runtime.run(graph(nodes), "go");
  expect((await runtime.resume(id, { answer: "made-up-token" })).ok).toBe(true);
  expect(got).toEqual([{ got: both, told: "made-up-token", size: 1000 * both.length }]);

  const asText = (_, value) => (value?.type === "Buffer" ? Buffer.from(value.data).toString() : value);
  const events = (await historiesOf(await workflowOf(id))).flatMap((history) => history.events);
  const history = JSON.stringify(
    events.map((event) => event.constructor.toObject(event)),
    asText,
  );
  const large = JSON.stringify(chunks.mock.calls);
  for (const text of [history, large, JSON.stringify([store.events(id), store.inbox(id)])]) {
    expect(text).toContain("${CUSTOMER_KEY}");
    expect(text).not.toContain("made-up");
  }
});
