import { Annotation, START, StateGraph } from "@langchain/langgraph";

export async function firstRun() {
  const graph = new StateGraph(Annotation.Root({ n: Annotation() }))
    .addNode("add", async ({ n }) => ({ n: n + 1 }))
    .addEdge(START, "add")
    .compile();
  return (await graph.invoke({ n: 0 })).n;
}
