import { createRuntime, load, memoryStore, run } from "@graph/runtime";
import { expect, test } from "vitest";
import { calls, folder, graph, onTestModel, provider, tool } from "./support.ts";

/** Pays once for each key. `refuses` may throw before the payment. */
function bank(refuses = (_args, _count) => {}) {
  const paid = new Map();
  let count = 0;
  const pay = tool("pay", (args, { key }) => {
    refuses(args, ++count);
    if (!paid.has(key)) paid.set(key, args.to);
    return "paid";
  });
  return { tools: [pay], paid: () => [...paid.values()] };
}

const pays = (...people) => calls(...people.map((to) => ["pay", { to }]));
const failsOnce = () => {
  let count = 0;
  return () => (count++ === 0 ? Promise.reject(new Error("Down.")) : "fine");
};
const clerk = { type: "agent", prompt: "Pay.", tools: "pay", output: { n: "number" }, repairs: 0, retry: 1 };

test.each([
  ["another order", [pays("alice"), "?", pays("bob", "alice"), { n: 1 }], ["alice", "bob"]],
  [
    "two equal calls",
    [pays("alice", "alice"), "?", pays("alice"), pays("alice"), { n: 1 }],
    ["alice", "alice"],
  ],
  ["one more equal call", [pays("alice"), "?", pays("alice", "alice"), { n: 1 }], ["alice", "alice"]],
])("after a retry with %s, each payment is made once", async (_, replies, expected) => {
  const { tools, paid } = bank();
  const result = await run(graph({ clerk }, onTestModel), "go", { providers: [provider(replies)], tools });
  expect([result.ok, paid()]).toEqual([true, expected]);
});

test("a retry takes the key of the call that went through, and not of one that was turned down", async () => {
  const { tools, paid } = bank((_, count) => {
    if (count === 1) throw new Error("Busy.");
  });
  const model = provider([pays("alice"), pays("alice"), "?", pays("alice"), { n: 1 }]);
  await run(graph({ clerk }, onTestModel), "go", { providers: [model], tools });
  expect(paid()).toEqual(["alice"]);
});

test("the order of an object's keys makes no other call", async () => {
  const { tools, paid } = bank();
  const replies = [
    calls(["pay", { to: "alice", sum: 1 }]),
    "?",
    calls(["pay", { sum: 1, to: "alice" }]),
    { n: 1 },
  ];
  await run(graph({ clerk }, onTestModel), "go", { providers: [provider(replies)], tools });
  expect(paid()).toEqual(["alice"]);
});

test("a map that is tried again pays no item twice, and pays equal items each", async () => {
  const { tools, paid } = bank((_, count) => {
    if (count === 3) throw new Error("Down.");
  });
  const each = { type: "tool", tool: "pay", with: { to: "{{ item }}" } };
  const all = { type: "map", over: ["alice", "alice", "bob"], max_parallel: 1, retry: 1, each };
  expect((await run(graph({ all }), "go", { tools })).ok).toBe(true);
  expect(paid()).toEqual(["alice", "alice", "bob"]);
});

test.each([
  ["the same", ["alice", "alice"], 1],
  ["other", ["alice", "bob"], 2],
])("in a child that is tried again, a handler with %s work has %j and %i keys", async (_, people, count) => {
  const [keys, left] = [new Set(), [...people]];
  const nodes = {
    pick: { type: "code", next: "pay" },
    pay: { type: "code", with: { to: "{{ previous }}" }, next: "last" },
    last: { type: "code" },
  };
  const handlers = {
    pick: () => left.shift(),
    pay: (_args, { key }) => keys.add(key).size,
    last: failsOnce(),
  };
  expect((await run(graph({ child: { type: "graph", retry: 1, nodes } }), "go", { handlers })).ok).toBe(true);
  expect(keys.size).toBe(count);
});

test("a graph that is a tool keeps the keys inside it when its caller is tried again", async () => {
  const { tools, paid } = bank();
  const path = folder({
    "payer.graph.json": graph(
      { pay: { type: "tool", tool: "pay", with: { to: "{{ input.to }}" } } },
      { name: "payer", description: "Pays.", input: { to: "string" } },
    ),
    "g.graph.json": graph(
      { clerk: { ...clerk, tools: "payer" } },
      { ...onTestModel, tools: { payer: { graph: "./payer.graph.json" } } },
    ),
  });
  const ask = (...people) => calls(...people.map((to) => ["payer", { to }]));
  const model = provider([ask("alice"), "?", ask("bob", "alice"), { n: 1 }]);
  expect((await run(path("g.graph.json"), "go", { providers: [model], tools })).ok).toBe(true);
  expect(paid()).toEqual(["alice", "bob"]);
});

test.each([
  ["its own arguments", { with: { to: "{{ state.to }}" } }, {}],
  ["fixed arguments", {}, { pay: { with: { to: "{{ state.to }}" } } }],
])("a failed call that is resumed with a change to %s is another call", async (_, node, entries) => {
  const seen = [];
  const pay = tool("pay", ({ to }, { key }) =>
    seen.push([to, key]) < 3 ? Promise.reject(new Error("No.")) : 1,
  );
  const source = graph(
    { pay: { type: "tool", tool: "pay", ...node } },
    { tools: entries, state: { to: { type: "string", default: "alice" } } },
  );
  const runtime = createRuntime({ tools: [pay] });
  const { id } = await runtime.run(source, "go");
  await runtime.resume(id);
  await runtime.resume(id, { set: { to: "bob" } });
  expect(seen).toEqual([seen[0], seen[0], ["bob", expect.not.stringContaining(seen[0][1])]]);
});

test("a call in flight at a crash keeps its key, though its fixed arguments read a state that has changed", async () => {
  const [store, keys] = [memoryStore(), []];
  const source = graph(
    { clerk },
    {
      ...onTestModel,
      tools: { pay: { with: { memo: "{{ state.memo }}" } } },
      state: { memo: { type: "string", default: "one" } },
    },
  );
  const dying = createRuntime({
    store,
    providers: [provider([pays("alice")])],
    tools: [tool("pay", (_, { key }) => keys.push(key) && dying.close())],
  });
  await dying.run(source, "go", { id: "r" }).catch(() => {});
  const next = createRuntime({
    store,
    providers: [provider([{ n: 1 }])],
    tools: [tool("pay", (_, { key }) => keys.push(key))],
  });
  expect((await next.resume("r", { set: { memo: "two" } })).ok).toBe(true);
  expect(keys).toEqual([keys[0], keys[0]]);
});

test.each([
  ["as it is", "tok-1-abcdefgh"],
  ["by its name", "${BANK_TOKEN}"],
])("a call that 0.1.0 began, and stored with its credential %s, keeps its key", async (_, stored) => {
  const [store, keys] = [memoryStore(), []];
  const { plan } = await load(graph({ work: { type: "code", tools: ["pay"], model: "test/model" } }));
  const visit = { at: 0, node: "work", task: 1 };
  const call = stored.startsWith("$") ? "tool:pay:0123456789abcd#1" : "tool:pay:1bqalfw09j8rki#1";
  const journal = [
    { event: "run_start", at: 0, version: 1, graph: "test", input: { task: "go" } },
    { event: "tool_call", ...visit, call, tool: "pay", args: { to: "alice", token: stored } },
  ];
  const run = {
    id: "r",
    graph: "test",
    planHash: "h",
    namespace: "default",
    threadLength: 0,
    createdAt: 0,
    mode: "real",
  };
  store.release(store.create(run, plan, journal));
  const env = { BANK_TOKEN: "tok-1-abcdefgh" };
  const handlers = { work: (_args, context) => context.tool("pay", { to: "alice", token: env.BANK_TOKEN }) };
  await createRuntime({ store, handlers, tools: [tool("pay", (_args, { key }) => keys.push(key))] }).resume(
    "r",
    { env },
  );
  expect(keys).toEqual([`r:1:${call}`]);
});
