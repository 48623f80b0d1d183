import { isObject, type Json, type JsonSchema } from "@graph/spec/json";
import { featuresOf, type GraphPlan, isOutput, type PlanNode, successors } from "@graph/spec/plan";
import { policyOf } from "../node-types.ts";
import { Branches } from "./branches.ts";
import { ANSWER_FIELDS } from "./turn.ts";

/** How a graph's output holds a node's result: as it is, or in the field that is taken for the answer. */
type PlaceInOutput = { field?: string };

const known = new WeakMap<GraphPlan, readonly string[]>();

/** Whether neither another try, nor a failure route, nor a person can set aside what it has written. */
const isFinal = ({ retry, onFailure, pause, choices }: PlanNode): boolean =>
  !retry?.count && !onFailure && pause !== "after" && !choices;

function placeInValueOf(node: PlanNode, from: string): PlaceInOutput | undefined {
  if (!isOutput(node) || node.pause || successors(node).length > 0) return undefined;
  const { builtIn, end } = featuresOf(node);
  if (builtIn) return builtIn.isImplicit || builtIn.config.prompt ? undefined : {};
  if (!end || end.fail !== undefined) return undefined;
  const { value } = end;
  const field = isObject(value) ? ANSWER_FIELDS.find((name) => value[name] !== undefined) : undefined;
  const template: Json | undefined = isObject(value) && field ? value[field] : value;
  const [, name] = /^\{\{\s*(\S+?)\s*\}\}$/.exec(typeof template === "string" ? template : "") ?? [];
  return name === "previous" || name === `results.${from}` ? { field } : undefined;
}

function takesAnyText(output: JsonSchema | undefined, { field }: PlaceInOutput): boolean {
  const schema = field === undefined ? output : output?.properties?.[field];
  return Object.keys(schema ?? {}).every((key) => ["type", "title", "description", "default"].includes(key));
}

/** Undefined unless the graph's output is sure to be made of this node's result, once the node has started. */
function placeInOutput(graph: GraphPlan, branches: Branches, node: PlanNode): PlaceInOutput | undefined {
  const { nodes } = graph;
  const [next, ...others] = node.next;
  if (others.length > 0 || !isFinal(node) || !branches.runsAlone(node.id)) return undefined;
  if (next === undefined) {
    if (nodes.some(isOutput)) return undefined;
    // Without output nodes, the output is the result of the last node in the file that ran.
    const before = branches.before(node.id);
    return nodes.slice(nodes.indexOf(node)).some(({ id }) => before.has(id)) ? undefined : {};
  }
  const end = nodes.find(({ id }) => id === next);
  if (!end || (end.join === "all" && branches.isMerge(end.id))) return undefined;
  const place = placeInValueOf(end, node.id);
  const before = place && branches.before(node.id);
  return nodes.some((each) => isOutput(each) && before?.has(each.id)) ? undefined : place;
}

function speakersIn(graph: GraphPlan, mayWrap: boolean): string[] {
  if (graph.returns !== undefined) return [];
  const branches = new Branches(graph);
  return graph.nodes.flatMap((node) => {
    const { child } = featuresOf(node);
    const place = (child || policyOf(node).isModelText) && placeInOutput(graph, branches, node);
    if (!place || !takesAnyText(graph.output, place)) return [];
    const wraps = place.field !== undefined;
    // The answer is looked for one field deep.
    if (wraps && !mayWrap) return [];
    if (!child) return [node.id];
    return speakersIn(child.graph, mayWrap && !wraps).map((path) => `${node.id}/${path}`);
  });
}

/**
 * The paths of the nodes whose text is sure to be the answer. A stream cannot take back what it has sent, so a
 * node is not among them if anything after it or beside it may change, replace or reject what it writes.
 */
export function speakersOf(plan: GraphPlan): readonly string[] {
  const speakers = known.get(plan) ?? speakersIn(plan, true);
  known.set(plan, speakers);
  return speakers;
}
