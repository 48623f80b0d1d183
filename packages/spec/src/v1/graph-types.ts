import { ranBefore } from "../analysis/ran-before.ts";
import { isList, isObject, type Json, type JsonSchema, mapValues } from "../json/values.ts";
import { typeOf } from "../nodes/index.ts";
import { featuresOf } from "../plan/node-features.ts";
import type { GraphPlan, PlanNode } from "../plan/plan.ts";
import { ANY, alternatives, listOf, memberOf, objectOf, type Type, union } from "../typing/type.ts";
import { allNodes, type CheckContext, type GraphDraft, type NodeDraft } from "./draft.ts";
import { siteOf } from "./inference.ts";
import { parseOnce } from "./parse-once.ts";
import { sourcesOfPrevious, wiredNode } from "./routes.ts";
import { inference, lookUp, namesAt, outputType, resultType, valueType } from "./types.ts";
import { soleExpression } from "./values.ts";

/** What the check knows of a graph's values, for a compiler. The keys are the parts of the plan that was checked. */
export interface PlanTypes {
  graphs: Map<GraphPlan, { input: JsonSchema; vars: JsonSchema; output: JsonSchema }>;
  nodes: Map<PlanNode, NodeTypes>;
}

export interface NodeTypes {
  /** As other nodes see it. */
  result: JsonSchema;
  /** Only a code node has these. */
  handler?: {
    args: JsonSchema;
    /** Without the result that the node gives when it is exhausted. */
    returns: JsonSchema;
    previous: JsonSchema;
    item?: JsonSchema;
    /** The nodes that are sure to have a result, as bits by their place in the file. */
    ran: bigint;
  };
}

const orNull = (type: Type): Type => ({ anyOf: [type, { type: "null" }] });

export function planTypes({ graphs }: CheckContext): PlanTypes {
  const types: PlanTypes = { graphs: new Map(), nodes: new Map() };
  for (const graph of graphs) {
    const named = (name: string, node?: NodeDraft): Type | undefined =>
      namesAt({ graph, node })[name]?.(undefined);
    const before = ranBefore(graph.plan);
    const places = new Map(graph.plan.nodes.map(({ id }, index) => [id, BigInt(index)]));
    for (const draft of allNodes(graph)) {
      const { node } = draft;
      if (!node) continue;
      const wired = wiredNode(draft);
      const ran = wired.role === "finally" ? 0n : (before.get(wired.id) ?? 0n);
      const hasRun = (id: string): boolean =>
        places.has(id) && ((ran >> (places.get(id) as bigint)) & 1n) > 0n;
      const { handler } = featuresOf(node);
      types.nodes.set(node, {
        result: resultType(draft),
        ...(handler && {
          handler: {
            args: argumentType(handler.with, draft, hasRun),
            returns: typeOf(node).resultType(node, draft, inference),
            previous: mayGetNull(wired)
              ? orNull(named("previous", draft) ?? ANY)
              : (named("previous", draft) ?? ANY),
            item: named("item", draft),
            ran,
          },
        }),
      });
    }
    const [input = ANY, vars = ANY] = [named("input"), named("vars")];
    types.graphs.set(graph.plan, { input, vars, output: outputType(graph) });
  }
  return types;
}

const mayGetNull = (draft: NodeDraft): boolean =>
  [...sourcesOfPrevious([draft])].some(({ node }) => node?.onFailure === "skip");

/**
 * The type of a handler's argument. The check treats every value as possibly null, but generated types say so only
 * where it can really happen.
 */
function argumentType(value: Json, draft: NodeDraft, hasRun: (id: string) => boolean): Type {
  if (isList(value)) return listOf(union(value.map((item) => argumentType(item, draft, hasRun))));
  if (isObject(value)) return objectOf(mapValues(value, (field) => argumentType(field, draft, hasRun)));
  const site = siteOf(draft);
  const { const: _literal, ...type } = valueType(value, site);
  const expression = typeof value === "string" ? soleExpression(value) : undefined;
  const { ast, paths: [path] = [] } = expression === undefined ? {} : parseOnce(expression, draft.graph);
  if (ast || !path) return type;

  const [name, member, ...steps] = path;
  const isUnset =
    name === "received" ||
    name === "errors" ||
    (name === "previous" && mayGetNull(wiredNode(draft))) ||
    (name === "results" && member !== undefined && !hasRun(String(member))) ||
    (name === "state" && startsNull(String(member), draft.graph));
  if (isUnset) return orNull(type);
  const isKeyed = (name === "results" || name === "state") && member !== undefined;
  let holder = lookUp(isKeyed ? [name, member] : [name], site).type;
  for (const step of isKeyed ? steps : path.slice(1)) {
    if (!alternatives(holder).every((one) => alwaysHas(one, step))) return orNull(type);
    holder = memberOf(holder, step) ?? ANY;
  }
  return type;
}

const alwaysHas = ({ required = [], properties }: Type, key: string | number): boolean =>
  required.includes(String(key)) || properties?.[key]?.default !== undefined;

function startsNull(name: string, { plan }: GraphDraft): boolean {
  const field = plan.state.find((each) => each.name === name);
  const isReplaced = field !== undefined && (field.reduce === "replace" || typeof field.reduce !== "string");
  return isReplaced && field.schema.default === undefined;
}
