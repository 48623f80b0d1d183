import { type GraphPlan, type PlanNode, successors } from "@graph/spec/plan";

/** The ids of the nodes that pass a test, and of all that lead to one. */
export function leadingTo({ nodes }: GraphPlan, test: (node: PlanNode) => boolean): Set<string> {
  const senders = new Map(nodes.map(({ id }): [string, string[]] => [id, []]));
  for (const node of nodes) for (const id of successors(node)) senders.get(id)?.push(node.id);
  const found = new Set(nodes.filter(test).map(({ id }) => id));
  for (const id of found) for (const sender of senders.get(id) ?? []) found.add(sender);
  return found;
}
