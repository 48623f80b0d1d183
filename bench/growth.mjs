import { equal } from "node:assert";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { sqlite } from "@graph/plugin-sqlite";
import { assertOk, createRuntime, load } from "@graph/runtime";
import { appends, chain, concurrent, expecting, fanOut, loop, numbers, randomTexts } from "./workloads.mjs";

const sum = async (_, { received }) => Object.values(received).reduce((total, one) => total + one, 0);

/** `nodes` are [id, next, handler], and the last gives the output. */
function codeGraph(engine, start, nodes) {
  const graph = { start, nodes: Object.fromEntries(nodes.map(([id, next]) => [id, { type: "code", next }])) };
  return engine.runner(graph, Object.fromEntries(nodes.map(([id, , handler]) => [id, handler])), "go");
}

const wideJoin = (width) => async (engine) => {
  const ids = numbers(width).map((index) => `branch${index}`);
  const nodes = [...ids.map((id) => [id, "join", async () => 1]), ["join", [], sum]];
  return expecting(await codeGraph(engine, ids, nodes), width);
};

/** Side by side, each with a short and a long branch, so that every join has to wait. */
const manyJoins = (count) => async (engine) => {
  const nodes = numbers(count).flatMap((index) => [
    [`fork${index}`, [`detour${index}`, `join${index}`], async () => 1],
    [`detour${index}`, `join${index}`, async () => 1],
    [`join${index}`, "total", sum],
  ]);
  const start = numbers(count).map((index) => `fork${index}`);
  return expecting(await codeGraph(engine, start, [...nodes, ["total", [], sum]]), count * 2);
};

const resume = (steps) => async (engine, folder) => {
  const texts = randomTexts(steps);
  const ask = { type: "human", prompt: "Go on?", next: { yes: [] } };
  const { graph, handlers } = await engine.appendLoop(texts, { ask });
  const open = (name) => createRuntime({ store: sqlite(join(folder, name)), handlers });
  const first = open("paused.db");
  const { id } = await first.run(graph, "go");
  await first.close();
  const run = async () => {
    cpSync(join(folder, "paused.db"), join(folder, "copy.db"));
    const later = open("copy.db");
    const { state } = assertOk(await later.resume(id, { answer: "yes" }));
    await later.close();
    return state.log;
  };
  return expecting(run, texts);
};

const messages = { type: ["object"], reduce: "messages" };
const reply = { type: "agent", prompt: "{{ input.task }}", history: "chat" };
const mock = { reply: ["Noted."] };

const nextTurn = (length) => async () => {
  const state = { chat: { ...messages, scope: "thread" } };
  const history = randomTexts(length).map((content, at) => ({
    role: at % 2 ? "assistant" : "user",
    content,
  }));
  const runtime = createRuntime({ mock });
  const fill = { type: "transform", value: "{{ input.history }}", set: { chat: "{{ result }}" } };
  const earlier = { graph: 1, input: { history: ["object"] }, state, nodes: { fill } };
  assertOk(await runtime.run(earlier, { history }, { thread: "one" }));
  const graph = await load({ graph: 1, state, nodes: { reply } });
  let expected = length;
  return {
    run: async () => assertOk(await runtime.run(graph, "Go on.", { thread: "one" })).state.chat.length,
    check(found) {
      expected += 2;
      equal(found, expected);
    },
  };
};

const longChat = (turns) => async () => {
  const next = { more: "reply", stop: [] };
  const again = { type: "gate", default: "more", max_visits: turns - 1, on_exhausted: "stop", next };
  const nodes = { reply: { ...reply, keep_last: 10, next: "again" }, again };
  const graph = await load({ graph: 1, state: { chat: messages }, nodes });
  const runtime = createRuntime({ mock });
  return expecting(async () => assertOk(await runtime.run(graph, "Go on.")).state.chat.length, turns * 2);
};

/** `count` runs of one graph on SQLite, each with a text of its own. */
const runsOf = (definition, options) => (count) => async (_, folder) => {
  const texts = randomTexts(count);
  const graph = await load({ graph: 1, ...definition });
  const run = async () => {
    const runtime = createRuntime({ mock, store: sqlite(join(folder, "runs.db")) });
    let succeeded = 0;
    for (const text of texts) if ((await runtime.run(graph, text, options)).ok) succeeded++;
    await runtime.close();
    return succeeded;
  };
  return expecting(run, count);
};

const thread = runsOf(
  { state: { chat: { ...messages, scope: "thread" } }, nodes: { reply: { ...reply, keep_last: 5 } } },
  { thread: "one" },
);

const remember = { key: "notes", append: true };
const memory = runsOf({ nodes: { note: { type: "transform", value: "{{ input.task }}", remember } } });

const sharedDocument = (items) => async (_, folder) => {
  const document = randomTexts(60).join("\n");
  const each = { type: "agent", prompt: "{{ input.task }} Row {{ item }}" };
  const graph = await load({
    graph: 1,
    nodes: { all: { type: "map", over: numbers(items), max_items: items, each } },
  });
  const run = async () => {
    const runtime = createRuntime({ mock: { "all/each": "Noted." }, store: sqlite(join(folder, "runs.db")) });
    const { output } = assertOk(await runtime.run(graph, document));
    await runtime.close();
    return output.length;
  };
  return expecting(run, items);
};

/** Each is measured at `size` and at ten times that. `sized(size)` is a workload's `prepare`. */
export const growth = {
  "growth-chain": { title: "Nodes in a chain", size: 1000, sized: chain },
  "growth-loop": { title: "Passes of a loop", size: 10_000, sized: loop },
  "growth-fan-out": { title: "Items of a fan-out", size: 10_000, sized: fanOut },
  "growth-concurrent": { title: "Concurrent runs", size: 1000, sized: concurrent },
  "growth-wide-join": { title: "Branches into one join", size: 1000, sized: wideJoin },
  "growth-joins": { title: "Joins that wait side by side", size: 300, sized: manyJoins },
  "growth-sqlite": { title: "Appends of 1 KB on SQLite", size: 2000, sized: appends, stored: true },
  "growth-resume": { title: "Steps in a SQLite journal that is resumed", size: 2000, sized: resume },
  "growth-history": { title: "Messages of 1 KB before a chat's next turn", size: 2000, sized: nextTurn },
  "growth-chat": { title: "Turns of a chat in one run, with `keep_last`", size: 1000, sized: longChat },
  "growth-thread": {
    title: "Turns of a thread on SQLite, with `keep_last`",
    size: 200,
    sized: thread,
    stored: true,
  },
  "growth-memory": {
    title: "Runs on SQLite that each remember 1 KB",
    size: 200,
    sized: memory,
    stored: true,
  },
  "growth-document": {
    title: "Prompts on SQLite that share a 60 KB document",
    size: 200,
    sized: sharedDocument,
    stored: true,
  },
};
