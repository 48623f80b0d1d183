import type { CompiledNode, NodeOfType, PlanNode } from "@graph/spec/plan";
import type { Work } from "../jobs/job.ts";
import { agent } from "./agent.ts";
import { code } from "./code.ts";
import { command } from "./command.ts";
import { gate } from "./gate.ts";
import { generate } from "./generate.ts";
import { graph } from "./graph.ts";
import { human } from "./human.ts";
import { map } from "./map.ts";
import type { Behaviour, NodeType } from "./node-type.ts";
import { output } from "./output.ts";
import { receive } from "./receive.ts";
import { tool } from "./tool.ts";
import { transcribe } from "./transcribe.ts";
import { transform } from "./transform.ts";

const nodeTypes: { [Type in PlanNode["type"]]: NodeType<NodeOfType<Type>> } = {
  agent,
  code,
  command,
  gate,
  generate,
  graph,
  human,
  map,
  output,
  receive,
  tool,
  transcribe,
  transform,
};

const typeOf = ({ type }: PlanNode): NodeType<PlanNode> => nodeTypes[type];

export const prepareWork = (node: CompiledNode): Work => typeOf(node.plan).prepare(node.plan, node);
export const behaviourOf = (node: PlanNode): Behaviour => typeOf(node).behaviour(node);
