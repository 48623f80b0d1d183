import type { PlanNode } from "@graph/spec/plan";
import type { Work } from "../jobs/job.ts";
import type { CompiledNode } from "../scheduler/compile.ts";
import { agent } from "./agent.ts";
import { code } from "./code.ts";
import { command } from "./command.ts";
import { gate } from "./gate.ts";
import { graph } from "./graph.ts";
import { human } from "./human.ts";
import type { NodeKind } from "./kind.ts";
import { map } from "./map.ts";
import { output } from "./output.ts";
import { tool } from "./tool.ts";
import { transform } from "./transform.ts";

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
