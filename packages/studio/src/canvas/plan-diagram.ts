import { type Box, chartOf } from "@graph/spec/internal";
import type { GraphPlan, PlanNode } from "@graph/spec/plan";
import { summaryOf } from "../node-types.ts";
import { type Diagram, type DiagramEdge, type DiagramNode, oneLine, START, startNode } from "./diagram.ts";

/** The top level of a plan of any format. */
export function planDiagram(plan: GraphPlan): Diagram {
  const chart = chartOf(plan);
  const byId = new Map(
    [...plan.nodes, ...(plan.finally ? [plan.finally] : [])].map((node) => [node.id, node]),
  );
  const ids = new Map<Box, string>();
  const nodes: DiagramNode[] = [];
  if (chart.start) {
    ids.set(chart.start, START);
    nodes.push(startNode);
  }
  for (const [id, box] of chart.nodes) {
    const node = byId.get(id) as PlanNode;
    const config = node.builtIn?.config;
    const own = box.kind === "resident" ? "agent" : box.kind === "start" ? "input" : box.kind;
    const kind = typeof config?.primitive === "string" ? config.primitive : own;
    const caption = [kind, ...box.notes].join(" · ");
    ids.set(box, id);
    nodes.push({ id, kind, title: box.title, caption, summary: oneLine(summaryOf(node)) });
  }
  for (const box of chart.ends) {
    ids.set(box, `(end ${box.id})`);
    nodes.push({ id: `(end ${box.id})`, kind: "end", title: "End" });
  }
  const edges = chart.links.map(({ from, to, exit, isBack, label, forcedAfter }, index): DiagramEdge => {
    const name =
      label ?? (exit === "failure" ? "on failure" : exit.startsWith("choice:") ? exit.slice(7) : "");
    return {
      id: String(index),
      from: ids.get(from) as string,
      to: ids.get(to) as string,
      kind: exit === "layout" ? "hidden" : isBack ? "loop" : exit === "failure" ? "failure" : "plain",
      label: forcedAfter === undefined ? name : `${name} · or after ${forcedAfter}`,
    };
  });
  return { nodes, edges };
}
