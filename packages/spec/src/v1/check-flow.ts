import { analyseFlow } from "../analysis/analyse-flow.ts";
import { boundsOf } from "../analysis/bounds.ts";
import { countVisits } from "../analysis/counts.ts";
import type { Flow, Step } from "../analysis/flow.ts";
import { findStuckJoins, type StuckJoin } from "../analysis/stuck-joins.ts";
import { hasError } from "../diagnostics.ts";
import { failureTargets, type GraphPlan, type Limits, type NodeBase } from "../plan/plan.ts";
import { checkBudget, checkPrices, hasBudget } from "./check-budget.ts";
import { checkEnds } from "./check-ends.ts";
import { checkItems, checkRaces } from "./check-races.ts";
import type { GraphDraft, NodeDraft } from "./draft.ts";
import type { Related } from "./place.ts";

/** The proofs that need to know what can run when. They are left out for a graph whose wiring has an error. */
export function checkFlow(root: GraphDraft, limits: Limits): void {
  const { graphs, diagnostics } = root.context;
  const flows = new Map<GraphPlan, Flow>();
  for (const graph of graphs.filter(({ isWiringValid }) => isWiringValid)) {
    const nodes = Array.from(graph.nodes.values(), ({ node, wiring }) => node ?? (wiring as NodeBase));
    const isSequential = graph.plan.start.length === 1 && !nodes.some(forks);
    checkItems(graph);
    if (isSequential && !nodes.some(({ join, reset }) => join === "all" || reset)) continue;

    const flow = analyseFlow({ ...graph.plan, nodes });
    flows.set(graph.plan, flow);
    for (const stuck of findStuckJoins(flow)) reportStuck(stuck, graph);
    if (nodes.some(({ reset }) => reset)) checkResets(flow, graph);
    checkRaces(graph, flow);
  }
  if (hasError(diagnostics)) return;
  for (const graph of graphs) checkEnds(graph, () => flows.get(graph.plan) ?? analyseFlow(graph.plan));
  checkPrices(root, limits);
  if (!hasBudget(limits)) return;
  checkBudget(
    root,
    limits,
    boundsOf(root.plan, limits, (plan) => flows.get(plan) ?? analyseFlow(plan)),
  );
}

/** Whether it can start several nodes at once. In a graph without such a node, no two nodes run at the same time. */
const forks = (node: NodeBase): boolean =>
  node.next.length > 1 || failureTargets(node).length > 1 || !!node.choices?.some(({ to }) => to.length > 1);

const draftOf = (step: Step, graph: GraphDraft): NodeDraft =>
  graph.nodes.get(step.node?.id ?? "") as NodeDraft;

function reportStuck({ join, sending, missing, cause }: StuckJoin, graph: GraphDraft): void {
  const name = (sender: Step | undefined): string => (sender ? `"${sender.node?.id}"` : "the start");
  const note = (sender: Step | undefined, message: string): Related[] =>
    sender ? [{ place: draftOf(sender, graph).place, message, focus: { key: true } }] : [];
  const problem =
    cause === "branch"
      ? `${name(sending)} can send to it when ${name(missing)} does not`
      : `${name(sending)} and ${name(missing)} need not send equally often`;
  draftOf(join, graph)
    .at("join")
    .error(
      "stuck-join",
      `${name(join)} needs a message on every edge, but ${problem}. Remove "join: all": it then waits for the branches that were taken.`,
      undefined,
      [...note(sending, "This one sends."), ...note(missing, "This one may not.")],
    );
}

/**
 * Finds a loop that never ends because a parallel branch resets its count on every pass. `findUnboundedLoops` misses
 * that, since no cycle goes through the node that resets.
 */
function checkResets(flow: Flow, graph: GraphDraft): void {
  const { visits } = countVisits(flow);
  const isEndless = (id: string): boolean => visits(flow.nodes.get(id) as Step) === Infinity;
  const isResetForEver = (id: string): boolean =>
    isEndless(id) && graph.nodes.get(id)?.wiring?.onExhausted !== undefined;
  const resetter = [...graph.nodes.values()].find(
    ({ id, wiring }) => isEndless(id) && wiring?.reset?.some(isResetForEver),
  );
  const renewed = graph.nodes.get(resetter?.wiring?.reset?.find(isResetForEver) ?? "");
  if (!resetter || !renewed) return;
  const message = `The loop through "${renewed.id}" may never end: "${resetter.id}" can run beside it and reset its count on every pass. Reset it from a node that runs only before or after that loop.`;
  resetter
    .at("reset")
    .error("unbounded-loop", message, undefined, [
      { place: renewed.at("on_exhausted"), message: "This may never be reached." },
    ]);
}
