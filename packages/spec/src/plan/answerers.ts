import { isObject, type Json, type JsonSchema } from "../json/values.ts";
import { Branches } from "./branches.ts";
import { pathsIn } from "./needs.ts";
import { featuresOf, isOutput } from "./node-features.ts";
import { type GraphPlan, type PlanNode, successors } from "./plan.ts";

/** The fields of an output that are taken for its answer, in this order. */
export const ANSWER_FIELDS: readonly string[] = ["answer", "reply", "response", "generation", "text"];

/** The fields that lead from a graph's output to a node's text. None if the output is that text. */
type PlaceInOutput = readonly string[];

/** Whether neither another try, nor another model, nor a failure route, nor a person can set aside what it has written. */
function isFinal(node: PlanNode): boolean {
  const { models, handoff } = featuresOf(node);
  if (node.retry?.count || models?.fallbackModels?.length || node.onFailure) return false;
  return node.pause !== "after" && (!node.choices || handoff !== undefined);
}

const placeInResult = (node: PlanNode): PlaceInOutput => (featuresOf(node).handoff ? ["text"] : []);

function placeInValueOf(node: PlanNode, from: PlanNode): PlaceInOutput | undefined {
  if (!isOutput(node) || node.pause || node.when !== undefined || successors(node).length > 0)
    return undefined;
  const { builtIn, end } = featuresOf(node);
  if (builtIn) return builtIn.isImplicit || builtIn.config.prompt ? undefined : [];
  if (!end || end.fail !== undefined) return undefined;
  const { value } = end;
  const field = isObject(value) ? ANSWER_FIELDS.find((name) => value[name] !== undefined) : undefined;
  const template: Json | undefined = isObject(value) && field ? value[field] : value;
  const [, name] = /^\{\{\s*(\S+?)\s*\}\}$/.exec(typeof template === "string" ? template : "") ?? [];
  const isNamed = (...fields: string[]): boolean =>
    ["previous", `results.${from.id}`, `results["${from.id}"]`].some(
      (result) => name === [result, ...fields].join("."),
    );
  const [around, inside] = [field === undefined ? [] : [field], placeInResult(from)];
  if (isNamed(...inside)) return around;
  return isNamed() ? [...around, ...inside] : undefined;
}

function takesAnyText(output: JsonSchema | undefined, place: PlaceInOutput): boolean {
  const schema = place.reduce((outer, field) => outer?.properties?.[field], output);
  return Object.keys(schema ?? {}).every((key) => ["type", "title", "description", "default"].includes(key));
}

/** Whether `reader` reads more of the result of the node `id` than its choice. `isNext` says that it receives it. */
function readsText(reader: PlanNode, id: string, isNext: boolean): boolean {
  return pathsIn(reader).some(([root, first, second]) => {
    if (root === "previous") return isNext && first !== "choice";
    return (root === "results" || root === "received") && (first ?? id) === id && second !== "choice";
  });
}

/** Which nodes of one graph write what is sure to be its output. */
export class Answerers {
  readonly nodes: ReadonlyMap<string, PlanNode>;
  readonly #graph: GraphPlan;
  readonly #depths = new Map<PlanNode, number | undefined>();
  #branches: Branches | undefined;

  constructor(graph: GraphPlan) {
    this.nodes = new Map(graph.nodes.map((node) => [node.id, node]));
    this.#graph = graph;
  }

  /** How many fields deep the node's text lies in the output. Undefined unless it is sure to get there, once begun. */
  depthInOutput(node: PlanNode): number | undefined {
    if (!this.#depths.has(node)) {
      const place = this.#graph.returns === undefined && isFinal(node) ? this.#placeOf(node) : undefined;
      this.#depths.set(node, place && takesAnyText(this.#graph.output, place) ? place.length : undefined);
    }
    return this.#depths.get(node);
  }

  #placeOf(node: PlanNode): PlaceInOutput | undefined {
    const { nodes } = this.#graph;
    const { handoff } = featuresOf(node);
    const [next, ...others] = node.choices?.find(({ name }) => name === handoff?.default)?.to ?? node.next;
    const end = next === undefined ? undefined : this.nodes.get(next);
    const place = end ? placeInValueOf(end, node) : placeInResult(node);
    if (!place || others.length > 0 || (handoff && this.#mayBeJudged(node))) return undefined;
    this.#branches ??= new Branches(this.#graph);
    const branches = this.#branches;
    if (!branches.runsAlone(node.id)) return undefined;
    const before = branches.before(node.id);
    if (!end) {
      // Without output nodes, the output is the result of the last node in the file that ran.
      const later = nodes.slice(nodes.indexOf(node) + 1);
      return nodes.some(isOutput) || later.some(({ id }) => before.has(id)) ? undefined : place;
    }
    if (end.join === "all" && branches.isMerge(end.id)) return undefined;
    return nodes.some((each) => isOutput(each) && before.has(each.id)) ? undefined : place;
  }

  /** Whether what an agent says as it hands over may go to a node that checks it, and not to one that carries on. */
  #mayBeJudged(agent: PlanNode): boolean {
    const next = new Set(successors(agent).map((id) => this.nodes.get(id)));
    return this.#graph.nodes.some((node) => {
      if (node === agent || (isOutput(node) && node.when === undefined)) return false;
      if (readsText(node, agent.id, next.has(node))) return true;
      if (!next.has(node)) return false;
      // Code can read any result, and a model that gives a verdict can read the history.
      const { handler, builtIn, chat, prose } = featuresOf(node);
      return Boolean(handler ?? builtIn ?? (chat && !prose));
    });
  }
}
