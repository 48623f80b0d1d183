import { getOwn } from "../json/values.ts";
import type { NodeOfType } from "../plan/node-features.ts";
import type { PlanNode } from "../plan/plan.ts";
import { agent } from "./agent.ts";
import { code } from "./code.ts";
import { command } from "./command.ts";
import { gate } from "./gate.ts";
import { generate } from "./generate.ts";
import { graph } from "./graph.ts";
import { human } from "./human.ts";
import { map } from "./map.ts";
import type { NodeType } from "./node-type.ts";
import { output } from "./output.ts";
import { receive } from "./receive.ts";
import { tool } from "./tool.ts";
import { transcribe } from "./transcribe.ts";
import { transform } from "./transform.ts";

export type TypeName = PlanNode["type"];

/** In the order in which messages, the JSON Schema and a diagram's legend list them. */
const declared = {
  agent,
  gate,
  transcribe,
  generate,
  human,
  receive,
  code,
  command,
  tool,
  transform,
  map,
  graph,
  output,
};

/** With the keys of each. */
export type DeclaredTypes = typeof declared;

export const nodeTypes: { [Name in TypeName]: NodeType<NodeOfType<Name>> } = declared;

export const TYPE_NAMES = Object.keys(nodeTypes) as TypeName[];

export const typeOf = (node: PlanNode): NodeType => nodeTypes[node.type];

/** For a node that has not been checked, which may have anything under `type`. */
export const typeNamed = (name: unknown): NodeType | undefined =>
  typeof name === "string" ? getOwn<NodeType>(nodeTypes, name) : undefined;
