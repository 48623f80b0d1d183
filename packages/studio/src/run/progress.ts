import type { GraphPlan, PlanNode } from "@graph/spec/plan";
import { type NodeStatus, oneLine } from "../canvas/diagram.ts";
import { promptsOf, type RunRecord, type Visit } from "./record.ts";

export interface Progress {
  states: Record<string, { status: NodeStatus; visits: number; summary?: string }>;
  taken: [from: string, to: string][];
}

function targetsOf(
  node: PlanNode,
  { phase, choices, routedTo, events }: Visit,
  ran: (id: string) => boolean,
): readonly string[] {
  if (routedTo) return routedTo;
  const wentOn =
    phase === "done" ||
    ((phase === "failed" || node.when !== undefined) && events.at(-1)?.event === "skipped");
  if (!wentOn) return [];
  if (node.drawn)
    return node.drawn
      .filter(({ to, choice, isImplied }) => (choice ? choices.includes(choice) : !isImplied || ran(to)))
      .map(({ to }) => to);
  return [
    ...node.next,
    ...(node.choices ?? []).flatMap(({ name, to }) => (choices.includes(name) ? to : [])),
  ];
}

/** What the canvas shows of a run: each top-level node as its latest visit is, and the edges that were taken. */
export function progressOf(plan: GraphPlan, record: RunRecord): Progress {
  const nodes = new Map(
    [...plan.nodes, ...(plan.finally ? [plan.finally] : [])].map((node) => [node.id, node]),
  );
  const visits = [...record.visits.values()].filter(({ node }) => nodes.has(node));
  const states = new Map<string, Progress["states"][string]>();
  for (const visit of visits) {
    const status = record.statusOf(visit);
    const before = states.get(visit.node)?.visits ?? 0;
    if (status === "skipped" && before > 0) continue;
    // The plan may have been edited since the original did this work.
    const kept = visit.isKept && { summary: oneLine(promptsOf(visit)[0] ?? "From the original run") };
    states.set(visit.node, { status, visits: before + Number(status !== "skipped"), ...kept });
  }
  for (const { node, isKept } of record.visits.values()) {
    const outer = isKept && !nodes.has(node) ? states.get(node.split("/")[0] ?? "") : undefined;
    if (outer) outer.summary ??= "Partly from the original run";
  }
  const ran = (id: string): boolean => (states.get(id)?.visits ?? 0) > 0;
  const taken = new Map<string, [string, string]>();
  for (const visit of visits)
    for (const to of targetsOf(nodes.get(visit.node) as PlanNode, visit, ran))
      taken.set(`${visit.node}\n${to}`, [visit.node, to]);
  return { states: Object.fromEntries(states), taken: [...taken.values()] };
}
