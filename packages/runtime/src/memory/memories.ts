import type { CompiledGraph, CompiledNode, GraphPlan } from "@graph/spec/plan";

/** One memory of a program: that of a name which graphs state, or of a file which states none. */
export interface Memory {
  graph: GraphPlan;
  /** By key, whether its nodes append to it. */
  written: Map<string, boolean>;
}

export function memoriesOf(
  nodes: readonly CompiledNode[],
  graphs: readonly CompiledGraph[],
): Map<string, Memory> {
  const memories = new Map<string, Memory>();
  for (const { plan, memoryName } of graphs)
    if (!memories.has(memoryName)) memories.set(memoryName, { graph: plan, written: new Map() });
  for (const { plan, graph } of nodes)
    if (plan.remember) memories.get(graph.memoryName)?.written.set(plan.remember.key, plan.remember.append);
  return memories;
}
