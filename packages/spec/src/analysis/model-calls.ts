import type { GraphPlan, MapNode } from "../plan/plan.ts";

/** Why a bound cannot be known. */
export interface Unknown {
  bound: "modelCalls" | "tokens" | "cost";
  /** The path of the node, such as `reviews/each`. */
  node: string;
  /** The key that would settle it. */
  key: string;
  reason: string;
}

/** The most that one attempt at a visit uses, if no request is lost. What cannot be known is left out, and named in `unknown`. */
export interface ModelUse {
  modelCalls: number;
  tokens: number;
  /** In USD, whatever the model is priced by. */
  cost: number;
  /** USD for its most expensive token. */
  rate: number;
  /** The most for any one call. */
  largest: { tokens: number; cost: number };
  /** Only the model's context bounds some call, so a real run is likely to take far less. */
  fillsContext?: boolean;
  unknown: Omit<Unknown, "node">[];
}

export const NO_CALL: ModelUse["largest"] = { tokens: 0, cost: 0 };

export const largerCall = (a: ModelUse["largest"], b: ModelUse["largest"]): ModelUse["largest"] => ({
  tokens: Math.max(a.tokens, b.tokens),
  cost: Math.max(a.cost, b.cost),
});

/** The most bytes that one character takes in UTF-8. */
export const CHARACTER_BYTES = 4;

/** The graph around a node. The node types are given these functions, so that drawing a plan does not load CEL. */
export interface Surroundings {
  graph: GraphPlan;
  /** The most bytes that a template can give. Infinity unless the types of the values in it limit their size. */
  textSize(template: string | undefined): number;
  /** The most items that a map can get: `max_items`, unless its list is spelt out or has a type that holds fewer. */
  mostItems(map: Pick<MapNode, "over" | "maxItems">): number;
}

/** How the model calls of one type of node are bounded before a run. */
export interface ModelCalls<Node> {
  /** Undefined if this node calls no model. `visits` is the most that it can have. */
  most(node: Node, around: Surroundings, visits: number): ModelUse | undefined;
  /**
   * The models that it may call and for which no cap on cost can hold, each with the key that names it. `problem`
   * follows the name in a message. Default: it has no price for its tokens.
   */
  unpriced(node: Node, graph: GraphPlan): { key: string; name: string; problem?: string }[];
}
