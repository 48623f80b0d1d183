export type Port = "goal" | "context" | "plan" | "result" | "merged" | "verdict" | "pass";

export type Primitive =
  "prompt" | "research" | "plan" | "act" | "critic" | "gate" | "merge" | "parallel" | "route";

/** A primitive as a palette shows it. A list of ports that would be empty is left out. */
export interface PrimitiveCard {
  name: Primitive;
  version: string;
  description: string;
  requires?: readonly Port[];
  /** It needs one port of each list. */
  requires_any?: readonly (readonly Port[])[];
  provides: readonly Port[];
  accepts: readonly Port[];
  side_effects?: true;
}

const CARDS: Record<Primitive, Omit<PrimitiveCard, "name" | "version">> = {
  prompt: {
    description: "Adds config.text to the conversation, and gives it as context",
    provides: ["context"],
    accepts: ["goal"],
  },
  research: {
    description: "Has the executor gather facts, and asks it to change nothing",
    requires: ["goal"],
    provides: ["context", "result"],
    accepts: ["goal", "context"],
  },
  plan: {
    description: "Has the planner split the goal into tasks",
    requires: ["goal"],
    provides: ["plan"],
    accepts: ["goal", "context"],
  },
  act: {
    description: "Has the executor carry out the plan, or else config.task",
    requires_any: [["plan", "context"]],
    provides: ["result"],
    accepts: ["plan", "context", "goal"],
    side_effects: true,
  },
  critic: {
    description: "Asks the model whether the latest result meets the goal",
    requires: ["result"],
    provides: ["verdict", "pass"],
    accepts: ["result", "goal"],
  },
  gate: {
    description: "Passes the latest verdict on, without a model call",
    requires: ["verdict"],
    provides: ["pass"],
    accepts: ["verdict"],
  },
  merge: {
    description: "Joins the results of its sources, in the order of the edges",
    provides: ["merged", "result", "context"],
    accepts: ["result", "merged"],
  },
  parallel: {
    description: "Runs its branches side by side, each on a blackboard of its own",
    requires: ["goal"],
    provides: ["merged"],
    accepts: ["goal", "context"],
  },
  route: {
    description: "Takes one of its outgoing edges, pinned or chosen by the model",
    provides: ["context", "result"],
    accepts: ["goal", "context", "result"],
  },
};

export const PRIMITIVES: readonly PrimitiveCard[] = Object.entries(CARDS).map(([name, card]) => ({
  name: name as Primitive,
  version: "1.0.0",
  ...card,
}));

export const isPrimitive = (name: unknown): name is Primitive =>
  typeof name === "string" && Object.hasOwn(CARDS, name);

export const cardOf = (primitive: Primitive): (typeof CARDS)[Primitive] => CARDS[primitive];

/** One port of each list must have a value. The goal always has. */
export function needsOf(primitive: Primitive): (readonly Port[])[] {
  const { requires = [], requires_any = [] } = CARDS[primitive];
  return [...requires.filter((port) => port !== "goal").map((port) => [port]), ...requires_any];
}

export const DEFAULT_TASK_BUDGET = 6;

/** The primitives that spend, with what they reserve if their node has no `budget`. */
export const DEFAULT_COSTS: Partial<Record<Primitive, number>> = {
  research: DEFAULT_TASK_BUDGET,
  act: DEFAULT_TASK_BUDGET,
  route: 1,
};
