import { featuresOf, type GraphPlan, nodePaths } from "@graph/spec/plan";

/** A graph, and then those that it calls as children or tools, at any depth. */
export function graphsIn(plan: GraphPlan): GraphPlan[] {
  const children = [...nodePaths(plan).keys()].flatMap((node) => featuresOf(node).child?.graph ?? []);
  const graphs = new Set([plan, ...children]);
  for (const { toolGraphs = {} } of graphs)
    for (const called of Object.values(toolGraphs)) graphs.add(called);
  return [...graphs];
}
