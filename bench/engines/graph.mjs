// The public API with its defaults: every input and result is checked, and every step journalled.
import { setTimeout as sleep } from "node:timers/promises";
import { assertOk, createRuntime, load } from "@graph/runtime";

export async function runner(graph, handlers, input) {
  const loaded = await load({ graph: 1, ...graph });
  const runtime = createRuntime({ handlers });
  return async () => assertOk(await runtime.run(loaded, input)).output;
}

// A start node receives the input's only field.
const countIn = (previous) => previous.n ?? previous;

export async function chain(length) {
  const ids = Array.from({ length }, (_, index) => `n${index}`);
  const nodes = Object.fromEntries(
    ids.map((id, index) => [id, { type: "code", next: ids[index + 1] ?? [] }]),
  );
  const addOne = async (_, { previous }) => ({ n: countIn(previous) + 1 });
  const handlers = Object.fromEntries(ids.map((id) => [id, addOne]));
  const run = await runner({ input: { n: "integer" }, nodes }, handlers, { n: 0 });
  return async () => (await run()).n;
}

export async function loop(passes) {
  const pass = { type: "code", max_visits: passes, on_exhausted: "stop", next: { more: "pass", stop: [] } };
  const addOne = async (_, { previous }) => {
    const n = countIn(previous) + 1;
    return { n, choice: n < passes ? "more" : "stop" };
  };
  const run = await runner({ input: { n: "integer" }, nodes: { pass } }, { pass: addOne }, { n: 0 });
  return async () => (await run()).n;
}

export function fanOut(items) {
  const double = { type: "map", over: "{{ input.items }}", max_items: items.length, each: { type: "code" } };
  const handlers = { double: async (_, { item }) => item * 2 };
  return runner({ input: { items: ["integer"] }, nodes: { double } }, handlers, { items });
}

export function uneven(slow, quick) {
  const nodes = {
    slow: { type: "code", next: "join" },
    first: { type: "code", next: "second" },
    second: { type: "code", next: "third" },
    third: { type: "code", next: "join" },
    join: { type: "code" },
  };
  const nap =
    (ms) =>
    (_, { previous }) =>
      sleep(ms, previous + 1);
  const handlers = {
    slow: nap(slow),
    first: nap(quick),
    second: nap(quick),
    third: nap(quick),
    join: async (_, { received }) => received.slow + received.third,
  };
  return runner({ input: { n: "integer" }, start: ["slow", "first"], nodes }, handlers, { n: 0 });
}

/** A loop that appends each text to `state.log`, and then goes on to the nodes of `after`. */
export async function appendLoop(texts, after = {}) {
  const write = {
    type: "code",
    set: { log: "{{ result.text }}" },
    max_visits: texts.length,
    on_exhausted: "stop",
    next: { more: "write", stop: Object.keys(after) },
  };
  const state = { log: { type: ["string"], reduce: "append" } };
  return {
    graph: await load({ graph: 1, state, nodes: { write, ...after } }),
    handlers: { write: async (_, { visit }) => ({ choice: "more", text: texts[visit - 1] }) },
  };
}

export async function appends(texts, path, durability) {
  const { sqlite } = await import("@graph/plugin-sqlite");
  const { graph, handlers } = await appendLoop(texts);
  const runtime = createRuntime({ store: sqlite(path, { durability }), handlers });
  return async () => {
    const { state } = assertOk(await runtime.run(graph, "go"));
    await runtime.close();
    return state.log;
  };
}
