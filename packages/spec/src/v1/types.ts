import { parseExpression } from "../plan/expression.ts";
import { isList, isObject, type Json, type JsonSchema, mapValues, own } from "../plan/json.ts";
import { failureTargets, type PlanNode } from "../plan/plan.ts";
import { parseTemplate } from "../plan/template.ts";
import type { PlainPath } from "../plan/translate.ts";
import { fileOf, type GraphDraft, type NodeDraft, type Use } from "./draft.ts";

// What is known before a run about each value that an expression can read. `{}` stands for any value.

export interface Site extends Pick<Use, "node" | "locals"> {
  graph: GraphDraft;
}

/** Following one node's type into another's stops here, well short of the stack's end. */
const DEEPEST_INFERENCE = 64;

const TEXT: JsonSchema = { type: "string" };
const INTEGER: JsonSchema = { type: "integer" };
const closed = (properties: Record<string, JsonSchema>): JsonSchema => ({
  type: "object",
  properties,
  additionalProperties: false,
});
const ERROR = closed({ code: TEXT, message: TEXT, node: TEXT, stdout: TEXT, stderr: TEXT });

const known = new WeakMap<NodeDraft, JsonSchema>();
let depth = 0;

export function resultType(draft: NodeDraft | undefined): JsonSchema {
  if (!draft?.node || draft.refused || depth > DEEPEST_INFERENCE) return {};
  let type = known.get(draft);
  if (type) return type;
  // In a loop, a result can depend on itself.
  known.set(draft, {});
  depth++;
  type = inferResult(draft.node, draft);
  depth--;
  if (draft.node.onExhausted !== undefined && type.properties) {
    type = { ...type, properties: { choice: TEXT, reason: TEXT, ...type.properties } };
  }
  known.set(draft, type);
  return type;
}

function inferResult(node: PlanNode, draft: NodeDraft): JsonSchema {
  switch (node.type) {
    case "agent":
      return node.output ?? TEXT;
    case "gate":
      return closed({
        choice: { type: "string", enum: node.choices?.map(({ name }) => name) },
        reason: TEXT,
      });
    case "human":
      return node.form ?? closed(node.choices ? { choice: TEXT } : {});
    case "code":
      return node.output ?? {};
    case "command":
      return node.output ?? closed({ stdout: TEXT, stderr: TEXT, code: INTEGER });
    case "tool":
      return {};
    case "transform":
    case "output":
      return valueType(node.value, { graph: draft.graph, node: draft });
    case "map": {
      const value = resultType(draft.each);
      return {
        type: "array",
        items: node.settle ? closed({ ok: { type: "boolean" }, value, error: ERROR }) : value,
      };
    }
    case "graph": {
      const outputs = [...(draft.child?.nodes.values() ?? [])].filter(
        ({ node }) => node?.type === "output" && !node.fail,
      );
      return node.graph.output ?? (outputs.length === 1 ? resultType(outputs[0]) : {});
    }
  }
}

/** The type of a value whose strings are templates. */
function valueType(value: Json, site: Site): JsonSchema {
  if (isList(value)) return { type: "array" };
  if (isObject(value)) return closed(mapValues(value, (field) => valueType(field, site)));
  if (typeof value !== "string") return value === null ? {} : { type: typeof value };
  try {
    const [part, another] = parseTemplate(value);
    if (typeof part !== "object" || another) return TEXT;
    const { source, paths } = parseExpression(part.expression);
    const found = source === "_0" && paths[0] ? lookUp(paths[0], site) : undefined;
    return found && found.wrongStep === undefined ? found.type : {};
  } catch {
    // The template's own check reports this.
    return {};
  }
}

function inputType(graph: GraphDraft): JsonSchema {
  const { owner } = graph;
  if (!graph.inline || owner?.node?.type !== "graph") return graph.plan.input;
  const given = owner.node.with;
  return given === undefined ? inputType(owner.graph) : valueType(given, { graph: owner.graph, node: owner });
}

function declaredType(graph: GraphDraft, section: "vars" | "state"): JsonSchema {
  const file = fileOf(graph);
  if (file.place.at(section).damaged) return {};
  graph.types ??= {
    vars: closed(mapValues(file.plan.vars ?? {}, () => ({}))),
    state: closed(Object.fromEntries(graph.plan.state.map(({ name, schema }) => [name, schema]))),
  };
  return graph.types[section];
}

/** The map that gives `item` here: the node's own, or that of an inline child that the node is in. */
function mapAround(node: NodeDraft | undefined): NodeDraft | undefined {
  return node && (node.parent ?? (node.graph.inline ? mapAround(node.graph.owner) : undefined));
}

function itemType(map: NodeDraft): JsonSchema {
  return map.node?.type === "map"
    ? (valueType(map.node.over, { graph: map.graph, node: map }).items ?? {})
    : {};
}

function previousType({ graph, node }: Site): JsonSchema {
  if (!node || node.role === "finally") return {};
  const senders = graph.wiring?.senders(node.id) ?? [];
  const sender =
    senders.length === 1 && !graph.wiring?.start.has(node.id)
      ? graph.nodes.get(senders[0] as string)
      : undefined;
  return sentType(sender, node);
}

function sentType(sender: NodeDraft | undefined, receiver: NodeDraft | undefined): JsonSchema {
  const wiring = sender?.wiring;
  if (!wiring || !receiver) return {};
  if (!failureTargets(wiring).includes(receiver.id)) return resultType(sender);
  const alsoSucceeds = [wiring.next, ...(wiring.choices ?? []).map(({ to }) => to)].some((to) =>
    to.includes(receiver.id),
  );
  return alsoSucceeds ? {} : ERROR;
}

/** The names that exist at a site, each with a way to its type. */
export function namesAt(site: Site): Record<string, (member: string | number | undefined) => JsonSchema> {
  const { graph, node } = site;
  const map = mapAround(node);
  const inFinally = (node?.parent ?? node)?.role === "finally";
  const ofNode = (id: string | number | undefined): NodeDraft | undefined => graph.nodes.get(String(id));
  // One node's type stands in for all of them: building every one for each expression would be quadratic.
  const oneNode = (id: string | number | undefined, type: JsonSchema): JsonSchema => ({
    properties: { [String(id)]: type },
  });
  return {
    input: () => inputType(graph),
    vars: () => declaredType(graph, "vars"),
    state: () => declaredType(graph, "state"),
    memory: () => ({}),
    results: (id) => oneNode(id, resultType(ofNode(id))),
    received: (id) => oneNode(id, sentType(ofNode(id), node)),
    previous: () => previousType(site),
    visit: () => INTEGER,
    run: () =>
      closed({
        id: TEXT,
        thread: TEXT,
        cost: { type: "number" },
        ...(inFinally && { status: TEXT, error: ERROR }),
      }),
    ...(map && { item: () => itemType(map), index: () => INTEGER }),
    ...site.locals,
  };
}

export interface Found {
  type: JsonSchema;
  /** The position in the path of the first step that cannot exist. `type` is then that of the step before. */
  wrongStep?: number;
}

export function lookUp(path: PlainPath, site: Site): Found {
  const root = own(namesAt(site), path[0]);
  if (!root) return { type: {}, wrongStep: 0 };
  let type = root(path[1]);
  for (let position = 1; position < path.length; position++) {
    const next = memberType(type, path[position] as string | number);
    if (!next) return { type, wrongStep: position };
    type = next;
  }
  return { type };
}

function memberType(type: JsonSchema, key: string | number): JsonSchema | undefined {
  if (type.type === "array") return typeof key === "number" ? (type.items ?? {}) : undefined;
  if (typeof type.type === "string" && type.type !== "object") return undefined;
  return own(type.properties, String(key)) ?? (type.additionalProperties === false ? undefined : {});
}
