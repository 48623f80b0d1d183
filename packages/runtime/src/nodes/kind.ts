import type { PlanNode } from "@graph/spec/plan";
import type { Work } from "../jobs/job.ts";
import type { CompiledNode } from "../scheduler/compile.ts";

/** Does once per plan all that does not depend on the visit. */
export type NodeKind<Node extends PlanNode> = (node: Node, compiled: CompiledNode) => Work;
