import type { Plan, Wait } from "@graph/runtime";
import { visibilityOf } from "@graph/spec/plan";

/** What the end user may see and do in a run. */
export interface Audience {
  /**
   * Whether they get this node's text and tool calls as they come. A call's arguments and result may hold the very
   * text that a guard is about to block, so they are no more public than the node's text.
   */
  hears(node: string): boolean;
  mayAnswer(wait: Wait): boolean;
}

export function audienceOf(plan: Plan, mayAnswer?: (wait: Wait, plan: Plan) => boolean): Audience {
  const hears = (node: string): boolean => visibilityOf(plan, node).text;
  // A `human` node is often for staff, and its prompt may quote a draft.
  const byDefault = ({ kind, node }: Wait): boolean =>
    kind === "approval" ? visibilityOf(plan, node).approvals : hears(node);
  return { hears, mayAnswer: (wait) => wait.kind !== "pause" && (mayAnswer ?? byDefault)(wait, plan) };
}
