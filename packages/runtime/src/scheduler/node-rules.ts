import { byNodeType, type GraphPlan, type PlanNode } from "@graph/spec/plan";

/** All that the scheduler knows of a node's type. */
export interface NodeRules {
  /**
   * What a visit's records are, which decides what a retry or a resume does again: one `question`, one `conversation`
   * with a model, one `tool-call`, or any number of `calls` that its code makes.
   */
  records: "question" | "conversation" | "tool-call" | "calls";
  /** It waits for the outside world, so its timeout runs even while the run is paused. `late` begins the error. */
  waits?: { late: string; choiceOnTimeout: string | undefined };
  /** Later visits read what its earlier ones said. */
  isResident?: boolean;
  /** Its code judges a model's answers. After `invalid-output` it needs new ones, since it would only refuse these again. */
  judgesAnswers?: boolean;
  /** Its work gives a list, and `each` then runs for every item. */
  items?: { each: PlanNode; maxParallel: number; settles: boolean };
  /** Its work gives the input of a graph, which then runs. */
  child?: { graph: GraphPlan; share: readonly string[] };
}

export const rulesOf: (node: PlanNode) => NodeRules = byNodeType<NodeRules>({
  agent: ({ resident }) => ({ records: "conversation", isResident: resident }),
  code: ({ builtIn }) => ({
    records: "calls",
    isResident: builtIn?.actsAs === "resident",
    judgesAnswers: builtIn !== undefined,
  }),
  command: () => ({ records: "calls" }),
  gate: ({ resident }) => ({ records: "conversation", isResident: resident }),
  graph: ({ graph, share }) => ({ records: "calls", child: { graph, share } }),
  human: ({ onTimeout }) => ({
    records: "question",
    waits: { late: "Nobody answered", choiceOnTimeout: onTimeout },
  }),
  map: ({ each, maxParallel, settle }) => ({
    records: "calls",
    items: { each, maxParallel: maxParallel || Infinity, settles: settle },
  }),
  output: () => ({ records: "calls" }),
  tool: () => ({ records: "tool-call" }),
  transform: () => ({ records: "calls" }),
});
