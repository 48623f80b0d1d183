import { describeValue } from "../errors/describe.ts";
import { didYouMean, nearest } from "../errors/suggest.ts";
import { isObject, type Json, type JsonObject, toText } from "../json/values.ts";
import { nodeTypes, TYPE_NAMES, type TypeName } from "../nodes/index.ts";
import type { ChildLowering, NodeType } from "../nodes/node-type.ts";
import type { Choice, NodeBase, PlanNode } from "../plan/plan.ts";
import { defaultsFor } from "./defaults.ts";
import type { NodeDraft, Use } from "./draft.ts";
import type { CommonKeys, Word } from "./keys.ts";
import { NodeReader } from "./node-reader.ts";
import type { Place } from "./place.ts";
import { readShape } from "./read-shape.ts";
import { nodeShapes } from "./shape.ts";
import { resultType } from "./types.ts";
import { milliseconds, wordOf } from "./values.ts";

const WIRING_KEYS = ["next", "join", "reset", "max_visits", "on_exhausted"];

/** Lowering a child graph leads back here, so the caller supplies that step as `children`. */
export async function lowerNode(
  position: Pick<NodeDraft, "id" | "graph" | "role" | "parent" | "place">,
  value: Json,
  children: ChildLowering,
): Promise<NodeDraft> {
  const { id, graph, role, parent, place } = position;
  const draft: NodeDraft = { id, graph, role, parent, place, at: (key) => place.at(key) };
  if (!isObject(value)) {
    place.error("type-mismatch", `A node is a mapping with a "type", not ${describeValue(value)}.`);
    return draft;
  }
  const name = readType(value, place);
  if (!name) return draft;
  const type: NodeType = nodeTypes[name];

  const advice = (key: string): string | undefined => {
    const owners = TYPE_NAMES.filter((other) => Object.hasOwn(nodeTypes[other].keys, key));
    return owners.length > 0 ? ` It belongs to nodes of type ${owners.join(", ")}.` : undefined;
  };
  const typed = value.type === name ? value : { ...value, type: name };
  const keys = readShape<Record<string, Json>>(nodeShapes[name], typed, place, advice) ?? {};
  draft.hasInvalidKey = place.damaged;
  if (role !== "node") dropWiring(keys, draft);

  const inherited = defaultsFor(type, keys, draft);
  for (const [key, entry] of inherited) keys[key] = entry.value;
  draft.at = (key) => inherited.get(key)?.place ?? place.at(key);

  const reader = new NodeReader(keys, draft);
  const common = lowerCommonKeys(reader as NodeReader<CommonKeys>, type);
  const own = await type.lower(reader, {
    ...children,
    each: (inner) =>
      lowerNode({ id, graph, role: "each", parent: draft, place: draft.at("each") }, inner, children),
  });
  draft.wiring = common;
  // A spread would give each node a hidden class of its own, which slows all that reads them.
  draft.node = own && (Object.assign({}, common, own) as PlanNode);
  return draft;
}

function readType(node: JsonObject, place: Place): TypeName | undefined {
  const key = "type" in node ? "type" : nearest("type", Object.keys(node));
  if (key === undefined) {
    place.error("missing-key", `A node needs a "type": one of ${TYPE_NAMES.join(", ")}.`, { key: true });
    return undefined;
  }
  const type = toText(node[key]);
  if (!TYPE_NAMES.includes(type as TypeName)) {
    place.at(key).error("type-mismatch", `"${type}" is not a type of node.${didYouMean(type, TYPE_NAMES)}`);
  }
  return nearest(type, TYPE_NAMES) as TypeName | undefined;
}

function dropWiring(keys: Record<string, Json>, draft: NodeDraft): void {
  const advice = draft.role === "each" ? "Put it on the map, or make each item a graph." : "Remove it.";
  for (const key of isObject(keys.on_failure) ? [...WIRING_KEYS, "on_failure"] : WIRING_KEYS) {
    if (!(key in keys)) continue;
    const message = `The node in "${draft.role}" is not wired to others, so this "${key}" cannot apply. ${advice}`;
    draft.place.at(key).error("unknown-key", message, { key: true });
    delete keys[key];
  }
}

function lowerChoices(next: Record<string, unknown>, reader: NodeReader<CommonKeys>): Choice[] {
  const place = reader.draft.at("next");
  const choices = place.keysInOrder(next).map((name): Choice => {
    const branch = next[name] as Word | Word[] | { to: Word | Word[]; description?: string };
    if (typeof branch !== "object" || Array.isArray(branch))
      return { name, to: reader.nodes(branch, place.at(name)) };
    return { name, to: reader.nodes(branch.to, place.at(name, "to")), description: branch.description };
  });
  if (choices.length === 0) place.error("type-mismatch", '"next" has no choices. To end a branch, write [].');
  return choices;
}

function lowerWhen(reader: NodeReader<CommonKeys>): string | undefined {
  const { keys, draft, choices } = reader;
  if (keys.when === undefined) return undefined;
  const [source, place] = [String(keys.when), draft.at("when")];
  if (choices) {
    const message = `A node with choices cannot have "when": if it were passed over, it would take none of them. Put a gate before it, or make the condition one of a gate's "rules".`;
    place.error("conflicting-keys", message, { key: true });
    return undefined;
  }
  reader.use(source, "condition", place);
  return source.trim();
}

function lowerCommonKeys(reader: NodeReader<CommonKeys>, type: NodeType): NodeBase {
  const { keys, draft } = reader;
  const { next, retry, remember, on_failure: onFailure } = keys;
  if (isObject(next)) reader.choices = lowerChoices(next, reader);
  const onExhausted = reader.choice("on_exhausted");

  for (const name of Object.keys(keys.set ?? {})) reader.stateField(name, draft.at("set").at(name), true);
  if (remember?.key !== undefined) {
    const { context, plan } = draft.graph;
    context.remembered.set(plan.name, (context.remembered.get(plan.name) ?? new Set()).add(remember.key));
  }
  const locals: Use["locals"] = { result: () => resultType(draft), ...type.namesInSet };

  return {
    id: draft.id,
    title: wordOf(keys.title),
    description: keys.description,
    next: isObject(next) ? [] : reader.nodes(next as Word | Word[] | undefined, draft.at("next")),
    choices: reader.choices,
    when: lowerWhen(reader),
    minOk: keys.min_ok,
    maxVisits: keys.max_visits ?? (onExhausted === undefined ? undefined : 3),
    onExhausted,
    reset: keys.reset === undefined ? undefined : reader.nodes(keys.reset, draft.at("reset")),
    retry:
      typeof retry === "object"
        ? { count: retry.count, delay: milliseconds(retry.delay) ?? 0 }
        : retry === undefined
          ? undefined
          : { count: retry, delay: 0 },
    timeout: milliseconds(keys.timeout),
    delay: milliseconds(keys.delay),
    onFailure:
      typeof onFailure === "object"
        ? { next: reader.nodes(onFailure.next, draft.at("on_failure").at("next")) }
        : onFailure === "skip"
          ? "skip"
          : undefined,
    set: reader.template<JsonObject>("set", locals),
    remember: remember && { key: remember.key, append: remember.append ?? false, limit: remember.limit },
    pause: keys.pause,
    public: keys.public,
    units: keys.units,
    join: keys.join === "auto" ? undefined : keys.join,
  };
}
