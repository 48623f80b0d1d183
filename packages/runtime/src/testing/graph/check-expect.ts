import { compilePattern, type ExpectKeys, type Place } from "@graph/spec/internal";
import { isList, isObject, type Json } from "@graph/spec/json";
import { featuresOf, type PlanNode } from "@graph/spec/plan";
import { behaviourOf } from "../../nodes/index.ts";
import { AT_KEY, checkDirectives, entriesAt, isKnown, isTool, nodeAt, reportRefusal } from "./checks.ts";
import type { GraphIndex } from "./graph-index.ts";
import { hasDirectives, MATCHERS, matchersIn } from "./matchers.ts";

function mayHavePrompts(node: PlanNode): boolean {
  const { question, handler } = featuresOf(node);
  return question !== undefined || handler !== undefined || behaviourOf(node).mocks === "replies";
}

/** A misspelt name would make a check such as `visits: { nmae: 0 }` pass for ever. */
export function checkExpect(expect: ExpectKeys, place: Place, names: GraphIndex): void {
  const entries = (key: keyof ExpectKeys) => entriesAt(expect[key] as object | undefined, place.at(key));
  for (const [key, value, at] of entriesAt(expect, place)) {
    const isValue = ["output", "path", "waiting", "model_calls"].includes(key) || !isObject(value);
    if (isValue) checkMatchers(value, at);
    else for (const [, inner, below] of entriesAt(value, at)) checkMatchers(inner, below);
  }

  for (const [path, , at] of [...entries("visits"), ...entries("results")]) nodeAt(path, at, names);
  for (const [path, , at] of [...entries("prompts"), ...entries("systems")]) {
    const node = nodeAt(path, at, names);
    if (node && !mayHavePrompts(node))
      at.error("type-mismatch", `"${path}" has no prompt: its type is ${node.type}.`, AT_KEY);
  }
  for (const [path, , at] of entries("requests")) {
    const node = nodeAt(path, at, names);
    if (node && !featuresOf(node).models) at.error("type-mismatch", `"${path}" never asks a model.`, AT_KEY);
  }
  const fields = [...names.program.root.fields.keys()];
  for (const [name, , at] of entries("state")) isKnown("state field", name, fields, at);
  for (const [name, , at] of entries("memory")) isKnown("memory key", name, [...names.memory.keys()], at);
  for (const [name, , at] of entries("calls")) isTool(name, at, names);

  const checkNode = (path: string, at: Place): unknown =>
    names.node(path) ?? at.error("unknown-node", names.noNode(path));
  eachName(expect.waiting as Json, place.at("waiting"), checkNode);
  if (isObject(expect.error)) eachName(expect.error.node as Json, place.at("error", "node"), checkNode);
  eachName(expect.path as Json, place.at("path"), (path, at) => {
    if (checkNode(path, at) && path.includes("/"))
      at.error("unknown-node", `"path" has only top-level nodes. Expect "${path}" under "visits".`);
  });
}

function checkMatchers(value: Json | undefined, place: Place): void {
  if (typeof value !== "object" || value === null) return;
  if (hasDirectives(value)) checkDirectives(value, MATCHERS, place, "$equals");
  const isMatcher = matchersIn(value) !== undefined;
  for (const [key, inner, at] of entriesAt(value, place)) {
    const matcher = isMatcher ? key.replace(/^\$/, "") : undefined;
    if (matcher === "matches" && typeof inner === "string") reportRefusal(at, () => compilePattern(inner));
    else if (key === "$matches") at.error("type-mismatch", '"$matches" must be an RE2 pattern, as text.');
    else if ((key === "$min" || key === "$max") && typeof inner !== "number")
      at.error("type-mismatch", `"${key}" must be a number.`);
    else if (matcher !== "equals") checkMatchers(inner, at);
  }
}

function eachName(
  value: Json | undefined,
  place: Place,
  visit: (name: string, place: Place) => unknown,
): void {
  if (typeof value === "string") visit(value, place);
  else if (isList(value) || isObject(value))
    for (const [key, inner, at] of entriesAt(value, place))
      if (!/^\$?matches$/.test(key)) eachName(inner, at, visit);
}
