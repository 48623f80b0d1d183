import type { Bounds } from "@graph/spec";
import { getOwn } from "@graph/spec/json";
import { failureTargets, featuresOf, type GraphPlan, type PlanNode } from "@graph/spec/plan";
import { indent, plural, table } from "./format.ts";

const targets = (nodes: readonly string[]): string => nodes.join(", ") || "(end)";

function edgesOf(node: PlanNode): string {
  const onFailure = failureTargets(node);
  return [
    ...(node.next.length > 0 ? [`→ ${targets(node.next)}`] : []),
    ...(node.choices ?? []).map(({ name, to }) => `${name} → ${targets(to)}`),
    ...(onFailure.length > 0 ? [`on failure → ${targets(onFailure)}`] : []),
  ].join("; ");
}

/** The graph that a node runs, directly or for each item. */
export function childOf(node: PlanNode): GraphPlan | undefined {
  const { items, child } = featuresOf(node);
  return items ? childOf(items.each) : child?.graph;
}

function kindOf(node: PlanNode): string {
  const { items, builtIn } = featuresOf(node);
  return items ? `${node.type} of ${kindOf(items.each)}` : (builtIn?.actsAs ?? node.type);
}

export function allNodes(graph: GraphPlan): PlanNode[] {
  return graph.finally ? [...graph.nodes, graph.finally] : graph.nodes;
}

/** A graph's nodes, edges and loops, then those of its children. */
export function outline(graph: GraphPlan, visits?: Bounds["visits"]): string {
  const nodes = allNodes(graph);
  const most = ({ id }: PlanNode): string[] =>
    visits
      ? [`≤ ${plural(id === "finally" && graph.finally ? 1 : (getOwn(visits, id) ?? Infinity), "visit")}`]
      : [];
  const loops = graph.loops.map(({ head, nodes: members, parent }) => {
    const around = parent === undefined ? "" : `, inside the loop at ${graph.loops[parent]?.head}`;
    return `loop at ${head}${around}: ${members.join(", ")}`;
  });
  const children = nodes.flatMap((node) => {
    const child = childOf(node);
    return child ? `inside ${node.id}:\n${indent(outline(child))}` : [];
  });
  const rows = table(nodes.map((node) => [node.id, kindOf(node), ...most(node), edgesOf(node)]));
  return [`start → ${targets(graph.start)}`, ...rows, ...loops, ...children].join("\n");
}
