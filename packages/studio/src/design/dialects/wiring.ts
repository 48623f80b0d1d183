import type { Json, JsonObject } from "@graph/spec";
import { type Rewrite, rewriteExpression, rewriteTemplates } from "@graph/spec/internal";
import { getOwn, isList, isObject, toText } from "@graph/spec/json";
import { nodeTypeNamed } from "../../node-types.ts";
import { listOf, objectOf, without } from "./dialect.ts";

// The wiring of a version 1 node, as values. Each change keeps the form in which the node was written.

/** The keys that name one of the node's choices. */
export const CHOICE_KEYS = ["pinned", "default", "fallback", "on_exhausted", "on_timeout"];

export const alwaysChooses = ({ type }: JsonObject): boolean => nodeTypeNamed(type)?.wires === "choices";

export const targetsOf = (way: Json | undefined): string[] =>
  listOf(isObject(way) ? way.to : way).map(toText);

export function withTargets(way: Json | undefined, to: readonly string[]): Json {
  if (isObject(way)) return { ...way, to: withTargets(way.to, to) };
  return to.length === 1 && !(isList(way) && way.length > 0) ? (to[0] as string) : to;
}

/** Renames a choice, or without `to` removes it, along with the keys and rules that name it. */
export function withChoiceRenamed(node: JsonObject, from: string, to?: string): JsonObject {
  const names = (value: Json | undefined): boolean => value !== undefined && toText(value) === from;
  const ways = Object.entries(objectOf(node.next)).flatMap(([name, way]) =>
    name !== from ? [[name, way]] : to === undefined ? [] : [[to, way]],
  );
  const changed: Record<string, Json> = { ...node, next: Object.fromEntries(ways) };
  if (isList(node.rules))
    changed.rules = node.rules.flatMap((rule): Json[] =>
      !isObject(rule) || !names(rule.choice) ? [rule] : to === undefined ? [] : [{ ...rule, choice: to }],
    );
  const keys = CHOICE_KEYS.filter((key) => names(node[key]));
  if (to === undefined) return without(changed, ...keys, ...(ways.length === 0 ? ["next"] : []));
  return { ...changed, ...Object.fromEntries(keys.map((key) => [key, to])) };
}

/** The choices that its keys, its rules and its result's `choice` field name. */
function namedChoices(node: JsonObject): string[] {
  const { choice } = objectOf(node.output ?? node.form);
  return [
    ...listOf(node.rules).map((rule) => objectOf(rule).choice),
    ...CHOICE_KEYS.map((key) => node[key]),
    ...(typeof choice === "string" && choice.includes("|")
      ? choice.split("|").map((name) => name.trim())
      : []),
  ].flatMap((name) => (name === undefined ? [] : toText(name)));
}

/** Takes a target from `next`, or from one of its choices. A choice that something still names ends its branch. */
export function withoutTarget(node: JsonObject, target: string, choice?: string): JsonObject {
  const way = choice === undefined ? node.next : objectOf(node.next)[choice];
  if (!targetsOf(way).includes(target)) return node;
  const rest = targetsOf(way).filter((id) => id !== target);
  if (choice === undefined)
    return rest.length > 0 ? { ...node, next: withTargets(way, rest) } : without(node, "next");
  if (rest.length === 0 && !namedChoices(node).includes(choice)) return withChoiceRenamed(node, choice);
  return { ...node, next: { ...objectOf(node.next), [choice]: withTargets(way, rest) } };
}

export const failureTargets = ({ on_failure }: JsonObject): string[] => targetsOf(objectOf(on_failure).next);

export function withFailureTargets(node: JsonObject, to: readonly string[]): JsonObject {
  if (to.length === 0) return without(node, "on_failure");
  return { ...node, on_failure: { next: withTargets(objectOf(node.on_failure).next, to) } };
}

/** Takes an id from a key that lists nodes, and the key too if it was the last. */
export function withoutListed(object: JsonObject, key: string, id: string): JsonObject {
  const rest = targetsOf(object[key]).filter((each) => each !== id);
  if (rest.length === listOf(object[key]).length) return object;
  return rest.length === 0 ? without(object, key) : { ...object, [key]: withTargets(object[key], rest) };
}

/** The node once `gone` no longer exists. */
export function withoutMentions(node: JsonObject, gone: string, defaults: JsonObject): JsonObject {
  let changed = withoutListed(node, "reset", gone);
  // Without the key, it would reset the nodes that the defaults name.
  if (node.reset !== undefined && defaults.reset !== undefined) changed = { reset: [], ...changed };
  for (const choice of isObject(node.next) ? Object.keys(node.next) : [undefined])
    changed = withoutTarget(changed, gone, choice);
  const routed = failureTargets(node);
  return routed.includes(gone)
    ? withFailureTargets(
        changed,
        routed.filter((id) => id !== gone),
      )
    : changed;
}

/**
 * The choice that a new wire is for: one that has a name and leads nowhere yet, if there is one. Those that the
 * `saved` node has as ends come last, since they may be meant to stay so.
 */
export function openChoice(
  node: JsonObject,
  choices: readonly string[],
  to: string,
  saved: JsonObject,
): string | undefined {
  if (!isObject(node.next) && targetsOf(node.next).length > 0) return undefined;
  const open = [...choices, ...namedChoices(node)].filter(
    (name) => targetsOf(getOwn(objectOf(node.next), name)).length === 0,
  );
  const isEnd = (name: string): boolean => {
    const way = getOwn(objectOf(saved.next), name);
    return way !== undefined && targetsOf(way).length === 0;
  };
  return open.includes(to) ? to : (open.find((name) => !isEnd(name)) ?? open[0]);
}

/** Without an open `choice`, a wire from a node that chooses is a new choice, named after its target. */
export function withNext(node: JsonObject, to: string, choice: string | undefined): JsonObject {
  const { next } = node;
  const ways = objectOf(next);
  if (choice !== undefined)
    return { ...node, next: { ...ways, [choice]: withTargets(getOwn(ways, choice), [to]) } };
  if (!isObject(next) && (!alwaysChooses(node) || targetsOf(next).length > 0))
    return { ...node, next: withTargets(next, [...new Set([...targetsOf(next), to])]) };
  if (Object.values(ways).some((way) => targetsOf(way).includes(to))) return node;
  let name = to;
  while (Object.hasOwn(ways, name)) name += "_";
  return { ...node, next: { ...ways, [name]: to } };
}

/** Whether a template, a rule or the condition of the node reads the result of another. */
export function reads(node: JsonObject, other: string): boolean {
  let isRead = false;
  const note: Rewrite = ({ id }) => {
    isRead ||= id === other;
    return undefined;
  };
  rewriteTemplates(without(node, "nodes", "examples"), note);
  for (const rule of listOf(node.rules)) rewriteExpression(toText(objectOf(rule).if), note);
  rewriteExpression(toText(node.when), note);
  return isRead;
}
