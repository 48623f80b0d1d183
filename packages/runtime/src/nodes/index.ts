import type { Json } from "@graph/spec/json";
import type { PlanNode } from "@graph/spec/plan";
import type { Job } from "../driver/job.ts";
import type { CompiledNode } from "../scheduler/compile.ts";
import { agent } from "./agent.ts";
import { code } from "./code.ts";
import { command } from "./command.ts";
import { gate } from "./gate.ts";
import { graph } from "./graph.ts";
import { human } from "./human.ts";
import { map } from "./map.ts";
import { output } from "./output.ts";
import { tool } from "./tool.ts";
import { transform } from "./transform.ts";

/** One attempt at a visit. Its result must be frozen JSON. Work that need not wait returns no promise. */
export type Work = (job: Job) => Json | Promise<Json>;

/** Does once per plan all that does not depend on the visit. */
export type NodeKind<Node extends PlanNode> = (node: Node, compiled: CompiledNode) => Work;

const kinds: { [Type in PlanNode["type"]]: NodeKind<PlanNode & { type: Type }> } = {
  agent,
  code,
  command,
  gate,
  graph,
  human,
  map,
  output,
  tool,
  transform,
};

export function prepareWork(node: CompiledNode): Work {
  return (kinds[node.plan.type] as NodeKind<PlanNode>)(node.plan, node);
}
