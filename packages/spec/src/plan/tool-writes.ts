import { getOwn } from "../json/values.ts";
import { featuresOf } from "./node-features.ts";
import type { GraphPlan, PlanNode } from "./plan.ts";

/** The state fields that a tool may update. `name` is `alias` or `alias.tool`. */
export function writesOfTool({ tools }: GraphPlan, name: string): readonly string[] {
  return (getOwn(tools, name) ?? getOwn(tools, name.split(".")[0] as string))?.writes ?? [];
}

/** The state fields that a node's code and its tools may update. */
export function updatableBy(graph: GraphPlan, node: PlanNode): string[] {
  const { writes = [], tools = [] } = featuresOf(node);
  return [...writes, ...tools.flatMap((name) => writesOfTool(graph, name))];
}
