import type { ErrorInfo } from "@graph/spec/errors";
import { featuresOf, type GraphPlan, type PlanNode, successors } from "@graph/spec/plan";
import type { TurnLog } from "./log.ts";
import { talkersIn } from "./talkers.ts";

// A guard is no type of node, so it is known by its place: before the agents, with a way out that leads to none of them.

function contains(node: PlanNode, test: (node: PlanNode) => boolean): boolean {
  const { items, child } = featuresOf(node);
  return (
    test(node) || (items ? [items.each] : (child?.graph.nodes ?? [])).some((each) => contains(each, test))
  );
}

const fails = (node: PlanNode): boolean => featuresOf(node).end?.fail !== undefined;
const callsTools = (node: PlanNode): boolean => Boolean(featuresOf(node).tools?.length);

/** The ids of the nodes that pass a test, and of all that lead to one. */
export function leadingTo({ nodes }: GraphPlan, test: (node: PlanNode) => boolean): Set<string> {
  const senders = new Map(nodes.map(({ id }): [string, string[]] => [id, []]));
  for (const node of nodes) for (const id of successors(node)) senders.get(id)?.push(node.id);
  const found = new Set(nodes.filter(test).map(({ id }) => id));
  for (const id of found) for (const sender of senders.get(id) ?? []) found.add(sender);
  return found;
}

/** Whether a guard on the way to the agents has refused, or has yet to decide. */
function isHeldUp(graph: GraphPlan, prefix: string, field: string, log: TurnLog): boolean {
  const talks = (node: PlanNode): boolean => talkersIn(node, field).length > 0;
  const toTalk = leadingTo(graph, talks);
  const toWork = leadingTo(graph, (node) => talks(node) || contains(node, callsTools));
  const byId = new Map(graph.nodes.map((node) => [node.id, node]));
  const reached = new Set(graph.start);
  for (const id of reached) {
    const node = byId.get(id);
    if (!node || !toTalk.has(id)) continue;
    const choice = log.choices.get(prefix + id);
    if (talks(node)) {
      const { child } = featuresOf(node);
      if (node.when !== undefined || (child && isHeldUp(child.graph, `${prefix}${id}/`, field, log)))
        return true;
      continue;
    }
    if (choice === undefined && contains(node, fails)) return true;
    const open = node.choices?.filter(({ name }) => choice === undefined || name === choice);
    if (open?.some(({ to }) => !to.some((next) => toWork.has(next)))) return true;
    for (const next of open?.flatMap(({ to }) => to) ?? node.next) reached.add(next);
  }
  return false;
}

/**
 * Whether the user's message must be kept from later models: a guard refused it, or the turn ended before a guard had
 * let it through. Otherwise a message that is sent and then stopped would get past any guard.
 */
export function isWithheld(
  plan: GraphPlan,
  field: string,
  log: TurnLog,
  { hasTalked, error }: { hasTalked: boolean; error: ErrorInfo | undefined },
): boolean {
  const isRefusal = error?.code === "graph-failed";
  if (!hasTalked) return isRefusal || isHeldUp(plan, "", field, log);
  if (!isRefusal) return false;
  // A guard may run beside the agents. One that follows an agent has refused the answer instead.
  const [refuser] = (error.node ?? "").split("/");
  const toRefusal = leadingTo(plan, ({ id }) => id === refuser);
  return !plan.nodes.some((node) => toRefusal.has(node.id) && talkersIn(node, field).length > 0);
}
