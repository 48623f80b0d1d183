// At its fastest: no checkpointer unless the workload is about storage, and annotations, which check nothing.
import { setTimeout as sleep } from "node:timers/promises";
import { Annotation, DeltaChannel, END, Send, START, StateGraph } from "@langchain/langgraph";

const Count = Annotation.Root({ n: Annotation() });
const addOne = async ({ n }) => ({ n: n + 1 });

export function chain(length) {
  const nodes = Array.from({ length }, (_, index) => [`n${index}`, addOne]);
  const graph = new StateGraph(Count).addSequence(nodes).addEdge(START, "n0").compile();
  return async () => (await graph.invoke({ n: 0 }, { recursionLimit: length + 1 })).n;
}

export function loop(passes) {
  const graph = new StateGraph(Count)
    .addNode("pass", addOne)
    .addEdge(START, "pass")
    .addConditionalEdges("pass", ({ n }) => (n < passes ? "pass" : END))
    .compile();
  return async () => (await graph.invoke({ n: 0 }, { recursionLimit: passes + 1 })).n;
}

export function fanOut(items) {
  // In place: `concat` would copy the list for every item.
  const gather = (all, one) => {
    all.push(one);
    return all;
  };
  const State = Annotation.Root({
    items: Annotation(),
    doubled: Annotation({ reducer: gather, default: () => [] }),
  });
  const graph = new StateGraph(State)
    .addNode("double", async ({ item }) => ({ doubled: item * 2 }))
    .addConditionalEdges(START, (state) => state.items.map((item) => new Send("double", { item })))
    .compile();
  // With all started at once, the time grows with the square of their number.
  return async () => (await graph.invoke({ items }, { maxConcurrency: 16 })).doubled;
}

export function uneven(slow, quick) {
  const State = Annotation.Root({ naps: Annotation({ reducer: (a, b) => a + b, default: () => 0 }) });
  const nap = (ms) => () => sleep(ms, { naps: 1 });
  const graph = new StateGraph(State)
    .addNode("slow", nap(slow))
    .addSequence({ first: nap(quick), second: nap(quick), third: nap(quick) })
    .addNode("join", async () => ({}))
    .addEdge(START, "slow")
    .addEdge(START, "first")
    .addEdge(["slow", "third"], "join")
    .compile();
  return async () => (await graph.invoke({ naps: 0 })).naps;
}

export async function appends(texts, path) {
  const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");
  // It opens the file with a write-ahead log and synchronous = NORMAL.
  const checkpointer = SqliteSaver.fromConnString(path);
  checkpointer.setup();
  // A delta channel stores each write, where a reducer would store the whole list at every step.
  const log = () => new DeltaChannel((all, added) => all.concat(added), { snapshotFrequency: texts.length });
  const graph = new StateGraph(Annotation.Root({ n: Annotation(), log }))
    .addNode("write", async ({ n }) => ({ n: n + 1, log: texts[n] }))
    .addEdge(START, "write")
    .addConditionalEdges("write", ({ n }) => (n < texts.length ? "write" : END))
    .compile({ checkpointer });
  const options = {
    configurable: { thread_id: "one" },
    durability: "sync",
    recursionLimit: texts.length + 1,
  };
  return async () => {
    const state = await graph.invoke({ n: 0 }, options);
    checkpointer.db.close();
    return state.log;
  };
}
