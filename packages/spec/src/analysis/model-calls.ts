import type { GraphPlan, PlanNode } from "../plan/plan.ts";

/** Why a bound cannot be known. */
export interface Unknown {
  bound: "modelCalls" | "tokens" | "cost";
  /** The path of the node, such as `reviews/each`. */
  node: string;
  /** The key that would settle it. */
  key: string;
  reason: string;
}

/** The most that one attempt at a visit uses. What cannot be known is left out, and named in `unknown`. */
export interface ModelUse {
  modelCalls: number;
  tokens: number;
  /** In USD, whatever the model is priced by. */
  cost: number;
  /** USD for its most expensive token. */
  rate: number;
  unknown: Omit<Unknown, "node">[];
}

/** The graph around a node, whose declarations limit the size of what its templates give. */
export interface Surroundings {
  graph: GraphPlan;
  node(id: string): PlanNode | undefined;
}

/** How the model calls of one type of node are bounded before a run. */
export interface ModelCalls<Node> {
  /** Undefined if this node calls no model. `visits` is the most that it can have. */
  most(node: Node, around: Surroundings, visits: number): ModelUse | undefined;
  /** The models that it may call and that have no price, each with the key that names it. */
  unpriced(node: Node, graph: GraphPlan): { key: string; name: string }[];
}
