import type { ASTNode } from "@marcbachmann/cel-js";
import { getOwn, isList, isObject, type Json, mapValues } from "../json/values.ts";
import { typeOf } from "../nodes/index.ts";
import { featuresOf } from "../plan/node-features.ts";
import type { StateField } from "../plan/plan.ts";
import { scanTemplate } from "../plan/template.ts";
import type { PlainPath, Translation } from "../plan/translate.ts";
import { inferExpression, type PartTypes } from "../typing/infer.ts";
import {
  ANY,
  declaredAt,
  INTEGER,
  itemsOf,
  listOf,
  literal,
  memberOf,
  NUMBER,
  objectOf,
  TEXT,
  type Type,
  tupleOf,
  union,
} from "../typing/type.ts";
import { fileOf, type GraphDraft, type NodeDraft } from "./draft.ts";
import { choiceType, ERROR, type Inference, type Site, siteOf } from "./inference.ts";
import { parseOnce } from "./parse-once.ts";
import { finalNodes, routesOf, wiredNode } from "./routes.ts";
import { soleExpression } from "./values.ts";

// What is known before a run about each value that an expression can read. Nothing here reports.

/** Following one node's type into another's stops here, well short of the stack's end. */
const DEEPEST_INFERENCE = 64;

const OBJECT: Type = { type: "object" };
const RUN_STATUS: Type = { type: "string", enum: ["ok", "failed", "cancelled"] };

let depth = 0;

/** Caches an inference. In a loop a type can depend on itself, and that part of it is then taken to be any value. */
function inferOnce<Key extends object>(infer: (key: Key) => Type): (key: Key) => Type {
  const known = new WeakMap<Key, Type>();
  return (key) => {
    if (!known.has(key) && depth < DEEPEST_INFERENCE) {
      known.set(key, ANY);
      depth++;
      try {
        known.set(key, infer(key));
      } finally {
        depth--;
      }
    }
    return known.get(key) ?? ANY;
  };
}

export const resultType: (draft: NodeDraft) => Type = inferOnce((draft) => {
  const { node } = draft;
  if (!node || draft.hasInvalidKey) return ANY;
  const type = declaredAt(draft.place, typeOf(node).resultType(node, draft, inference));
  // An exhausted node does no work, and gives only a choice.
  const mayOnlyChoose = node.onExhausted !== undefined || typeOf(node).mayOnlyChoose?.(node);
  return mayOnlyChoose
    ? union([type, objectOf({ choice: choiceType(draft), reason: TEXT }, ["choice"])])
    : type;
});

export function outputType(graph: GraphDraft): Type {
  if (graph.plan.output) return graph.plan.output;
  return graph.place.at("nodes").damaged ? ANY : union(finalNodes(graph).map(resultType));
}

/** The type of a value whose strings are templates. */
export function valueType(value: Json, site: Site): Type {
  if (isList(value)) return tupleOf(value.map((item) => valueType(item, site)));
  if (isObject(value)) return objectOf(mapValues(value, (field) => valueType(field, site)));
  return union(outcomeTypes(value, site));
}

/** As `valueType`, with a type for each branch if the value is a `? :`. */
function outcomeTypes(value: Json, site: Site): Type[] {
  if (typeof value === "object" && value !== null) return [valueType(value, site)];
  if (typeof value !== "string" || !value.includes("{{")) return [literal(value)];
  const expression = soleExpression(value);
  if (expression === undefined) return [scanTemplate(value).unclosed === undefined ? TEXT : ANY];
  const translation = tryToParse(expression, site.graph);
  if (!translation) return [ANY];
  const { type, parts } = expressionType(translation, site);
  const branches = (node: ASTNode): Type[] =>
    node.op === "?:" ? node.args.slice(1).flatMap(branches) : [parts.get(node) ?? ANY];
  return translation.ast ? branches(translation.ast) : [type];
}

function tryToParse(expression: string, graph: GraphDraft): Translation | undefined {
  try {
    return parseOnce(expression, graph);
  } catch {
    // The template's own check reports this.
    return undefined;
  }
}

export function expressionType({ ast, paths }: Translation, site: Site): { type: Type; parts: PartTypes } {
  // Paths lead into other nodes' expressions. Following them first keeps the stack shallow.
  const types = new Map(
    paths.map((path) => {
      const { type, wrongStep } = lookUp(path, site);
      return [JSON.stringify(path), wrongStep === undefined ? type : ANY];
    }),
  );
  const typeOfPath = (path: PlainPath | undefined): Type => types.get(JSON.stringify(path)) ?? ANY;
  if (!ast) return { type: typeOfPath(paths[0]), parts: new Map() };
  const parts = inferExpression(ast, typeOfPath);
  return { type: parts.get(ast) ?? ANY, parts };
}

const inputType: (graph: GraphDraft) => Type = inferOnce((graph) => {
  const { owner } = graph;
  const child = owner?.node && featuresOf(owner.node).child;
  if (!graph.inline || !child) return graph.plan.input;
  if (owner.hasInvalidKey) return ANY;
  const given = child.with;
  return given === undefined
    ? inputType(owner.graph)
    : declaredAt(owner.at("with"), valueType(given, siteOf(owner)));
});

export const inference: Inference = { valueType, outcomeTypes, resultType, inputType, outputType };

/** A caller may give a variable another value, so its default tells only its kind. */
function typeOfDefault(value: Json): Type {
  if (isList(value)) return listOf(union(value.map(typeOfDefault)));
  if (isObject(value)) return { type: "object", properties: mapValues(value, typeOfDefault) };
  return value === null ? ANY : { type: typeof value };
}

const varsType = inferOnce(({ place, plan }: GraphDraft) => {
  if (place.at("vars").damaged) return ANY;
  return objectOf(
    mapValues(plan.vars ?? {}, (value, name) => declaredAt(place.at("vars", name), typeOfDefault(value))),
  );
});

/** The items of a `messages` field are messages, whatever type the field declares for them. */
const fieldType = ({ schema, reduce }: StateField): Type =>
  reduce === "messages" ? { ...schema, items: OBJECT } : schema;

const stateType = inferOnce((graph: GraphDraft) => {
  if (fileOf(graph).place.at("state").damaged) return ANY;
  return objectOf(Object.fromEntries(graph.plan.state.map((field) => [field.name, fieldType(field)])), []);
});

/** The map that gives `item` here: the node's own, or that of an inline child that the node is in. */
function mapAround(node: NodeDraft | undefined): NodeDraft | undefined {
  return node && (node.parent ?? (node.graph.inline ? mapAround(node.graph.owner) : undefined));
}

const itemType = inferOnce((map: NodeDraft) => {
  const items = map.node && featuresOf(map.node).items;
  return items ? declaredAt(map.at("over"), itemsOf(valueType(items.over, siteOf(map)))) : ANY;
});

const previousType: (node: NodeDraft) => Type = inferOnce((node: NodeDraft) => {
  const { graph } = node;
  if (node.role === "finally" || !graph.wiring || graph.hasUnknownTarget) return ANY;
  const sent = graph.wiring.senders(node.id).map((id) => {
    const sender = graph.nodes.get(id);
    const type = sentType(sender, node);
    // A node that is passed over hands on what it received.
    const handsOn = sender?.wiring?.when !== undefined && routesOf(sender).onSuccess.has(node.id);
    return handsOn ? union([type, previousType(sender)]) : type;
  });
  if (graph.wiring.start.has(node.id)) {
    const [only, another] = Object.keys(graph.plan.input.properties ?? {});
    const input = inputType(graph);
    sent.push(only !== undefined && another === undefined ? (memberOf(input, only) ?? ANY) : input);
  }
  // Messages that arrive together are joined into text.
  return union(sent.length > 1 && node.wiring?.join !== "any" ? [...sent, TEXT] : sent);
});

const REASON = { code: TEXT, message: TEXT, node: TEXT };

const errorsType = ({ node }: NodeDraft): Type =>
  node && featuresOf(node).items
    ? listOf(objectOf({ ...REASON, index: INTEGER }, Object.keys(REASON)))
    : objectOf(REASON);

function sentType(sender: NodeDraft | undefined, receiver: NodeDraft | undefined): Type {
  if (!sender || !receiver) return ANY;
  const { onSuccess, onFailure } = routesOf(sender);
  if (!onFailure.has(receiver.id)) return resultType(sender);
  const error = declaredAt(sender.at("on_failure"), ERROR);
  return onSuccess.has(receiver.id) ? union([resultType(sender), error]) : error;
}

/**
 * The names that an expression can read at a site. Each has a function that gives its type, given the member that is
 * read.
 */
export function namesAt(site: Site): Record<string, (member: string | number | undefined) => Type> {
  if (site.isBeforeRun) return { ...site.locals };
  const { graph } = site;
  const map = mapAround(site.node);
  const node = site.node && wiredNode(site.node);
  // An expression names one node, so only that node's type is worked out. Doing all of them for each expression would
  // be quadratic.
  const oneNode = (id: string | number | undefined, infer: (draft: NodeDraft) => Type): Type => {
    const draft = id === undefined ? undefined : graph.nodes.get(String(id));
    return draft ? { ...OBJECT, properties: { [draft.id]: infer(draft) } } : OBJECT;
  };
  return {
    input: () => inputType(graph),
    vars: () => varsType(fileOf(graph)),
    state: () => stateType(graph),
    memory: () => OBJECT,
    results: (id) => oneNode(id, resultType),
    received: (id) => oneNode(id, (sender) => sentType(sender, node)),
    errors: (id) => oneNode(id, errorsType),
    previous: () => (node ? previousType(node) : ANY),
    visit: () => INTEGER,
    run: () =>
      objectOf({
        id: TEXT,
        namespace: TEXT,
        thread: TEXT,
        cost: NUMBER,
        ...(node?.role === "finally" && { status: RUN_STATUS, error: ERROR }),
      }),
    ...(map && { item: () => itemType(map), index: () => INTEGER }),
    ...site.locals,
  };
}

export interface Found {
  type: Type;
  /** The position in the path of the first step that cannot exist. `type` is then that of the step before. */
  wrongStep?: number;
}

export function lookUp(path: PlainPath, site: Site): Found {
  const root = getOwn(namesAt(site), path[0]);
  if (!root) return { type: ANY, wrongStep: 0 };
  let type = root(path[1]);
  for (let position = 1; position < path.length; position++) {
    const next = memberOf(type, path[position] as string | number);
    if (!next) return { type, wrongStep: position };
    type = next;
  }
  return { type };
}
