import { counted } from "../diagram/text.ts";
import { isList } from "../json/values.ts";
import { featuresOf } from "../plan/node-features.ts";
import type { PlanNode } from "../plan/plan.ts";
import type { NodeDraft } from "./draft.ts";

/** Reports a `min_ok` that has nothing to count, or that no run can reach. */
export function checkMinOk(draft: NodeDraft): void {
  const { node } = draft;
  const problem = node?.minOk === undefined ? undefined : problemOf(draft, node, node.minOk);
  if (problem) draft.at("min_ok").error("conflicting-keys", problem, { key: true });
}

function problemOf({ id, role, graph }: NodeDraft, node: PlanNode, minOk: number): string | undefined {
  const { items } = featuresOf(node);
  if (items) {
    const most = Math.min(items.maxItems, isList(items.over) ? items.over.length : Infinity);
    return minOk > most
      ? `"min_ok" is ${minOk}, but this map has at most ${counted(most, "item")}. Lower it.`
      : undefined;
  }
  if (role !== "node")
    return `The node in "${role}" joins no branches, so "min_ok" has nothing to count. ${role === "each" ? "Put it on the map." : "Remove it."}`;
  if (node.join === "any")
    return 'With "join: any" each visit has one message, so "min_ok" cannot count branches. Remove one of the two.';
  if (!graph.wiring || !graph.isWiringValid) return undefined;
  const most = graph.wiring.senders(id).length;
  if (most === 0)
    return `No node leads to "${id}", so "min_ok" has nothing to count. Put it on a map, or where branches join.`;
  return minOk > most
    ? `"min_ok" is ${minOk}, but only ${counted(most, "node")} can send to "${id}". Lower it. To count the items of a map, put it on the map.`
    : undefined;
}
