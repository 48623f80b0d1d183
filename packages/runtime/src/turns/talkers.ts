import { featuresOf, type GraphPlan, type PlanNode } from "@graph/spec/plan";

/** The history of an agent that talks with the user. One that only reads it in order to choose is a judge. */
function historyOf(node: PlanNode): string | undefined {
  const { chat } = featuresOf(node);
  return chat && "historyWrite" in chat && (chat.historyWrite || !node.choices) ? chat.history : undefined;
}

/** The agents in a node, itself included, that talk in the history `field` of its graph. */
export function talkersIn(node: PlanNode, field: string): PlanNode[] {
  const { items, child } = featuresOf(node);
  if (items) return talkersIn(items.each, field);
  if (!child) return historyOf(node) === field ? [node] : [];
  return child.share?.includes(field) ? child.graph.nodes.flatMap((inner) => talkersIn(inner, field)) : [];
}

/** Undefined inside a graph that is called as a tool. */
export function nodeAt(graph: GraphPlan, path: string): PlanNode | undefined {
  const [first, ...rest] = path.split("/");
  let node = graph.nodes.find(({ id }) => id === first);
  for (const name of rest) {
    const { items, child } = node ? featuresOf(node) : {};
    node = items?.each ?? child?.graph.nodes.find(({ id }) => id === name);
  }
  return node;
}

/** By name, the thread's histories, each with the agents that talk in it. If no agent does, the first stands for all. */
export function historiesOf(plan: GraphPlan): Map<string, PlanNode[]> {
  const all = plan.state
    .filter(({ reduce, scope }) => reduce === "messages" && scope === "thread")
    .map(({ name }): [string, PlanNode[]] => [name, plan.nodes.flatMap((node) => talkersIn(node, name))]);
  const used = all.filter(([, talkers]) => talkers.length > 0);
  return new Map(used.length > 0 ? used : all.slice(0, 1));
}
