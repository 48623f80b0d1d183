import type { Plan, Wait } from "@graph/runtime";
import { featuresOf, type GraphPlan, isForStaff, type PlanNode } from "@graph/spec/plan";
import type { Tenant } from "../http/caller.ts";
import type { Parts } from "../parts.ts";

// What a graph keeps for staff: the nodes that have `public: false`, and all that runs inside them.

export function mayAnswer(parts: Pick<Parts, "mayAnswer">, tenant: Tenant, plan: Plan, wait: Wait): boolean {
  if (tenant.isStaff) return true;
  if (!parts.mayAnswer) return !isForStaff(plan, wait.node);
  return parts.mayAnswer(wait, { namespace: tenant.namespace, graph: plan.name }) === true;
}

/** The signals that any node for staff receives. Nodes with one name share a queue, so it could take a tenant's. */
export function staffSignals(plan: Plan): Set<string> {
  const signals = new Set<string>();
  const seen = [new Set<GraphPlan>(), new Set<GraphPlan>()];
  const enter = (graph: GraphPlan, outer: readonly GraphPlan[], isInside: boolean): void => {
    const entered = seen[Number(isInside)] as Set<GraphPlan>;
    if (entered.has(graph)) return;
    entered.add(graph);
    for (const node of [...graph.nodes, ...(graph.finally ? [graph.finally] : [])])
      visit(node, [...outer, graph], isInside);
  };
  const visit = (node: PlanNode, graphs: readonly GraphPlan[], isInside: boolean): void => {
    const isKept = isInside || node.public === false;
    const { signal, items, child, tools = [], handler } = featuresOf(node);
    if (signal !== undefined && isKept) signals.add(signal);
    if (items) visit(items.each, graphs, isKept);
    if (child) enter(child.graph, graphs, isKept);
    for (const { toolGraphs = {} } of graphs)
      for (const [name, called] of Object.entries(toolGraphs))
        if (handler || tools.includes(name)) enter(called, graphs, isKept);
  };
  enter(plan, [], false);
  return signals;
}
