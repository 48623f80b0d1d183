import { stateHistory, streamAs } from "@graph/formats/graphforge";
import { expect, test } from "vitest";
import { agent, MESSAGES, project } from "./support.ts";

const files = {
  ...agent({
    fields: { n: "int", items: "list", log: "list" },
    graph: { memory: { type: "in_memory" } },
    nodes: {
      first: "() => ({ n: 1, items: [1, 2] })",
      each: "({ item }) => ({ log: [item] })",
      inner: { graphRef: "inner.yaml" },
    },
    edges: [
      "START first",
      { type: "fan_out", start: "first", target: "each", field: "items", end: "inner" },
      { start: "inner", end: "review", interrupt_before: true },
    ],
  }),
  ...agent({
    name: "inner",
    fields: { n: "int", own: "int" },
    nodes: { add: "({ n }) => ({ n: n + 1, own: 1 })" },
    edges: ["START add"],
  }),
};

async function streamed(mode) {
  const chunks = [];
  const { run, runtime } = project(files);
  const { id } = await run({ n: 0 }, { onEvent: streamAs(mode, (chunk) => chunks.push(chunk)) });
  await runtime.resume(id, { onEvent: streamAs(mode, (chunk) => chunks.push(chunk)) });
  return chunks;
}

test("updates has each node's, each worker's and the pause", async () => {
  expect(await streamed("updates")).toEqual([
    { first: { n: 1, items: [1, 2] } },
    { each: { log: [1] } },
    { each: { log: [2] } },
    { inner: { n: 2 } },
    { __interrupt__: [{ id: expect.any(String), node: "review" }] },
    { review: null },
  ]);
});

test("values has the state at the start and after each round", async () => {
  const values = await streamed("values");
  expect(values.map(({ n, log }) => `${n} ${log ?? "-"}`)).toEqual([
    "0 -",
    "1 -",
    "1 1,2",
    "2 1,2",
    "2 1,2",
    "2 1,2",
  ]);
});

test("debug has tasks, their results and checkpoints", async () => {
  expect((await streamed("debug")).slice(0, 4)).toMatchObject([
    { type: "checkpoint", step: 0, payload: { values: { n: 0 } } },
    { type: "task", step: 1, payload: { name: "first", input: { n: 0 } } },
    { type: "task_result", step: 1, payload: { name: "first", result: { n: 1 } } },
    { type: "checkpoint", step: 1, payload: { values: { n: 1 } } },
  ]);
});

test("messages has a model's tokens once, and the messages that no model wrote", async () => {
  const code = `async (_, { chains }) => ({ messages: [await chains.c.reply("x"), "note"] })`;
  const chunks = [];
  const { run } = project(
    agent({ fields: MESSAGES, nodes: { a: { code, chains: ["c"] } }, edges: ["START a"] }),
  );
  await run({}, { onEvent: streamAs("messages", (chunk) => chunks.push(chunk)) });
  expect(chunks).toMatchObject([
    [{ role: "assistant", content: "a reply" }, { langgraph_node: "a" }],
    [{ role: "user", content: "note" }, { langgraph_node: "a" }],
  ]);
});

test("a thread's history has the state before each round, newest first", async () => {
  const { run, runtime } = project(files);
  await run({ n: 0 }, { thread: "t" });
  const history = [];
  for await (const { values, next } of stateHistory(runtime, { thread: "t" }))
    history.push([values.n, ...next]);
  expect(history).toEqual([
    [2, "review"],
    [1, "inner"],
    [1, "each"],
    [0, "first"],
  ]);
});
