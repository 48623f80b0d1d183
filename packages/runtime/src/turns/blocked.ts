import { getOwn, isObject, type Json, type JsonObject, mapValues, toText } from "@graph/spec/json";
import { featuresOf, type GraphPlan, type PlanNode } from "@graph/spec/plan";
import type { FieldChange, ThreadEntry } from "../extensions/writes.ts";
import { leadingTo } from "./guards.ts";
import type { Finished, TurnLog } from "./log.ts";
import { historiesOf, nodeAt } from "./talkers.ts";

/** The outputs that give the result of the node `id`: those that name it, or else those that are not a fixed text. */
function outputsOf({ nodes }: GraphPlan, id: string): PlanNode[] {
  const having = (pattern: RegExp): PlanNode[] =>
    nodes.filter((node) => {
      const { end } = featuresOf(node);
      return end !== undefined && end.fail === undefined && pattern.test(toText(end.value));
    });
  const naming = having(new RegExp(`\\bresults\\W{1,2}${id.replace(/\W/g, "\\$&")}\\b`));
  return naming.length > 0 ? naming : having(/\{\{/);
}

/** Whether a choice cut an agent's answer off from the output, to which another choice would have led it. */
function cutsOff(plan: GraphPlan, { node: path, choice }: Finished, talker: string): boolean {
  const prefix = path.slice(0, path.lastIndexOf("/") + 1);
  const owner = prefix === "" ? undefined : nodeAt(plan, prefix.slice(0, -1));
  const graph = owner ? featuresOf(owner).child?.graph : plan;
  const judge = nodeAt(plan, path);
  if (!graph || !judge?.choices || featuresOf(judge).handoff || !talker.startsWith(prefix)) return false;
  const [id = ""] = talker.slice(prefix.length).split("/");
  const outputs = outputsOf(graph, id);
  // A way back through the agent is for another answer.
  const others = { ...graph, nodes: graph.nodes.filter((node) => node.id !== id) };
  const toOutput = leadingTo(others, (node) => outputs.includes(node));
  const passing = judge.choices.filter(({ to }) => to.some((next) => toOutput.has(next)));
  return passing.length > 0 && !passing.some(({ name }) => name === choice);
}

function blockedTexts(plan: GraphPlan, { finished }: TurnLog, field: string, talkers: PlanNode[]): Set<Json> {
  const blocked = new Set<Json>();
  /** By path, each agent's latest answer. */
  const said = new Map<string, Json>();
  for (const step of finished) {
    for (const [path, text] of said) {
      if (path === step.node || !cutsOff(plan, step, path)) continue;
      blocked.add(text);
      said.delete(path);
    }
    const node = nodeAt(plan, step.node) as PlanNode;
    if (!talkers.includes(node) || node.public) continue;
    const added = step.writes.find(([name]) => name === field)?.[1] as JsonObject[] | undefined;
    const answer = added?.findLast(({ role }) => role === "assistant");
    if (answer?.content) said.set(step.node, answer.content);
  }
  // The same words may have been let through at another time.
  for (const text of said.values()) blocked.delete(text);
  return blocked;
}

/**
 * The changes of a run that succeeded, less the answers that a guard blocked. Their tool calls stay, and the last has the
 * text that the run gave in its place.
 */
export function withoutBlocked(
  plan: GraphPlan,
  log: TurnLog,
  changes: ThreadEntry,
  output: Json,
): ThreadEntry {
  const kept = { ...changes };
  for (const [field, talkers] of historiesOf(plan)) {
    const change = getOwn(changes, field);
    const blocked = blockedTexts(plan, log, field, talkers);
    if (!change || blocked.size === 0) continue;
    const cleared = (message: Json, isLast: boolean): Json => {
      if (!isObject(message) || message.role !== "assistant" || !blocked.has(message.content as Json))
        return message;
      if (isLast && toText(output).includes(message.content as string)) return message;
      const steps = (message.steps as JsonObject[] | undefined)?.map(({ calls = [] }) => ({ calls }));
      const content = isLast && typeof output === "string" ? output : "";
      return { ...message, content, ...(steps && { steps }), isBlocked: true };
    };
    kept[field] = mapAdded(change, cleared);
  }
  return kept;
}

function mapAdded(change: FieldChange, map: (message: Json, isLast: boolean) => Json): FieldChange {
  const all = (list: readonly Json[]): Json[] => list.map((each, at) => map(each, at === list.length - 1));
  if ("value" in change) return { value: all(change.value as Json[]) };
  if ("append" in change) return { ...change, append: all(change.append) };
  const last = Object.keys(change.patch).at(-1);
  return { ...change, patch: mapValues(change.patch, (each, at) => map(each, at === last)) };
}
