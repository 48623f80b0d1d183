import type { Json } from "@graph/spec/json";
import type { CompiledNode, PlanNode } from "@graph/spec/plan";
import type { Work } from "../jobs/job.ts";

export interface NodeType<Node extends PlanNode> {
  /** Does once per plan all that does not depend on the visit. */
  prepare(node: Node, compiled: CompiledNode): Work;
  behaviour(node: Node): Behaviour;
}

/** What mocks, tests and executors need to know about a node's work. */
export interface Behaviour {
  /** What it takes: only expressions, calls to models or tools, a child process, or a user's or a format's code. */
  runs: "expressions" | "calls" | "process" | "code";
  /** What a mock script gives: the result in place of the work, or the replies of the model that the work calls. */
  mocks: "result" | "replies";
  /** It may change things that the journal does not show. A dry run skips it, and a recorded test scripts its result. */
  hasEffects?: boolean;
  /** Its model's replies are only ever read as JSON, so a recorded test may write them as objects. */
  repliesAreJson?: boolean;
  /** A result to go on with when it declares no `output`, and neither its work nor a script gives one. */
  placeholder?(path: string): Json;
}
