import type { GraphPlan } from "@graph/spec/plan";
import type { CompiledGraph, CompiledNode } from "../scheduler/compile.ts";

/** One memory of a program: that of a name which graphs state, or of a file which states none. */
export interface Memory {
  graph: GraphPlan;
  /** By key, whether its nodes append to it. */
  written: Map<string, boolean>;
}

/** Tells a run's memories apart. Files in different folders may have one name. */
export function memoryNameOf({ name, dir, isNamedByFile }: GraphPlan): string {
  return isNamedByFile && dir !== "." ? `${dir}/${name}` : name;
}

export function memoriesOf(
  nodes: readonly CompiledNode[],
  graphs: readonly CompiledGraph[],
): Map<string, Memory> {
  const memories = new Map<string, Memory>();
  for (const { plan } of graphs)
    if (!memories.has(memoryNameOf(plan)))
      memories.set(memoryNameOf(plan), { graph: plan, written: new Map() });
  for (const {
    plan: { remember },
    graph,
  } of nodes)
    if (remember) memories.get(memoryNameOf(graph.plan))?.written.set(remember.key, remember.append);
  return memories;
}
