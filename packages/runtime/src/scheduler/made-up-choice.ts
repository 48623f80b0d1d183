import { getMember, isObject, type Json } from "@graph/spec/json";
import type { CompiledNode, Edge } from "@graph/spec/plan";
import type { Frame, Visit } from "./run.ts";

/** A made-up result, with a choice that a dry run can go on from. */
export const withUsableChoice = (visit: Visit, result: Json): Json =>
  steered(visit, withChoice(visit, result));

/** A made-up result that names none of the node's choices takes the first. */
function withChoice({ node: { choices } }: Visit, result: Json): Json {
  const [choice] = choices?.keys() ?? [];
  if (choice === undefined || choices?.has(getMember(result, "choice") as string)) return result;
  return Object.freeze({ ...(isObject(result) && result), choice });
}

/** A made-up choice gives way to another if it is bound to fail the run. */
function steered({ node, frame }: Visit, result: Json): Json {
  const failing = boundToFail(frame);
  const isSafe = (edges: readonly Edge[] = []): boolean => !edges.some(({ to }) => failing.has(to));
  if (!isObject(result) || isSafe(node.choices?.get(getMember(result, "choice") as string))) return result;
  const [choice] = [...(node.choices ?? [])].find(([, edges]) => isSafe(edges)) ?? [];
  if (choice === undefined) return result;
  const reason = "A dry run avoids a choice that must fail.";
  return Object.freeze({ ...result, choice, ...("reason" in result && { reason }) });
}

/** The nodes from which the run must come to a `fail`, or to a node that has no visits left. */
function boundToFail(frame: Frame): Set<CompiledNode> {
  const { nodes } = frame.graph;
  const isSpent = (node: CompiledNode): boolean =>
    !node.when && frame.historyOf(node).started >= (node.plan.maxVisits ?? Infinity);
  const waysOn = (node: CompiledNode): Edge[][] => {
    const { choices, next, plan } = node;
    if (!isSpent(node)) return choices ? [...choices.values()] : [next];
    return plan.onExhausted === undefined ? [] : [choices?.get(plan.onExhausted) ?? []];
  };
  const failing = new Set(
    nodes.filter(({ features, plan }) => features.end?.fail !== undefined && plan.when === undefined),
  );
  const leadsThere = (edges: readonly Edge[]): boolean => edges.some(({ to }) => failing.has(to));
  for (let known = -1; known < failing.size; ) {
    known = failing.size;
    // A `reset` gives back the visits that are counted as spent here.
    for (const node of nodes.toReversed())
      if (node.resets.length === 0 && waysOn(node).every(leadsThere)) failing.add(node);
  }
  return failing;
}
