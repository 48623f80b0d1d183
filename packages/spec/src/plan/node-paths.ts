import { featuresOf } from "./node-features.ts";
import type { GraphPlan, PlanNode } from "./plan.ts";

/**
 * Every node of a plan, at any depth, with a name that no other code node has: `review/lint` in a child.
 * The node in `each` has its map's name. No id has brackets, so those mark `finally` and the graphs of tools.
 */
export function nodePaths(
  graph: GraphPlan,
  prefix = "",
  paths = new Map<PlanNode, string>(),
): Map<PlanNode, string> {
  const add = (node: PlanNode, path: string): void => {
    paths.set(node, path);
    const { items, child } = featuresOf(node);
    if (items) add(items.each, path);
    if (child) nodePaths(child.graph, `${path}/`, paths);
  };
  for (const node of graph.nodes) add(node, prefix + node.id);
  if (graph.finally) add(graph.finally, `${prefix}(finally)`);
  for (const [alias, called] of Object.entries(graph.toolGraphs ?? {}))
    nodePaths(called, `${prefix}(${alias})/`, paths);
  return paths;
}
