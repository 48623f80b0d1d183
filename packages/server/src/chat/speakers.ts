import { type GraphPlan, isObject, isOutput, type Json, type PlanNode, successors } from "@graph/spec/plan";
import { ANSWER_FIELDS } from "./turn.ts";

/** Whether the node's result is the text that its model writes. */
function writesText(node: PlanNode): boolean {
  if (node.type === "agent") return node.output === undefined;
  if (node.type !== "code" || !node.calls || !node.builtIn) return false;
  const { actsAs, config, isImplicit } = node.builtIn;
  return (actsAs === "agent" || actsAs === "resident") && !isImplicit && !config.schema;
}

/** Whether `end` makes the answer of what `from` gave, and nothing more. */
function passesOn(end: PlanNode, from: string): boolean {
  if (end.type === "code") return isOutput(end) && !end.builtIn?.config.prompt;
  if (end.type !== "output" || end.fail !== undefined) return false;
  const { value } = end;
  const template: Json | undefined = isObject(value)
    ? ANSWER_FIELDS.map((name) => value[name]).find((each) => each !== undefined)
    : value;
  const [, name] = /^\{\{\s*(\S+?)\s*\}\}$/.exec(typeof template === "string" ? template : "") ?? [];
  return name === "previous" || name === `results.${from}`;
}

/**
 * The paths of the nodes whose text goes straight to the output. A stream cannot take back what it has sent,
 * so a draft that a later node may change or reject is not among them.
 */
export function speakersOf({ nodes }: GraphPlan): string[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const ends = nodes.some(isOutput) ? [] : nodes.filter((node) => successors(node).length === 0);
  return nodes.flatMap((node) => {
    const [next = "", ...others] = successors({ ...node, onFailure: undefined });
    const end = byId.get(next);
    const isLast = end
      ? others.length === 0 && passesOn(end, node.id)
      : ends.includes(node) && ends.length === 1;
    if (!isLast) return [];
    if (node.type === "graph") return speakersOf(node.graph).map((path) => `${node.id}/${path}`);
    return writesText(node) ? [node.id] : [];
  });
}
