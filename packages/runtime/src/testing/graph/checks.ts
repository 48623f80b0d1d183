import { didYouMean, GraphError } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { isList, type Json } from "@graph/spec/json";
import type { PlanNode } from "@graph/spec/plan";
import type { GraphIndex } from "./graph-index.ts";

// What the checks of a case's keys have in common.

export const AT_KEY = { key: true };

/** Runs one of the runtime's own checks, and reports a `GraphError` from it as a diagnostic at `place`. */
export function reportRefusal<T>(place: Place, check: () => T, focus?: typeof AT_KEY): T | undefined {
  try {
    return check();
  } catch (error) {
    if (!GraphError.is(error)) throw error;
    place.error(error.code, error.message, focus);
    return undefined;
  }
}

export function entriesAt(
  mapping: object | undefined,
  place: Place,
): [key: string, value: Json, place: Place][] {
  return Object.entries(mapping ?? {}).map(([key, value]) => [key, value, place.at(key)]);
}

/** A list of answers, or one answer alone. */
export function readEach<T>(
  answers: Json,
  place: Place,
  read: (answer: Json, place: Place) => T | undefined,
): T[] {
  if (!isList(answers)) return [read(answers, place) ?? []].flat() as T[];
  if (answers.length === 0)
    place.error("type-mismatch", `"${place.name}" has no answers. To answer with an empty list, write [[]].`);
  return answers.flatMap((answer, position) => read(answer, place.at(position)) ?? []);
}

export function nodeAt(path: string, place: Place, names: GraphIndex): PlanNode | undefined {
  const node = names.node(path);
  if (!node) place.error("unknown-node", names.noNode(path), AT_KEY);
  return node;
}

export function isKnown(kind: string, name: string, known: readonly string[], place: Place): boolean {
  if (known.includes(name)) return true;
  place.error("unknown-name", `The graph has no ${kind} "${name}".${didYouMean(name, known)}`, AT_KEY);
  return false;
}

export function isTool(name: string, place: Place, names: GraphIndex): boolean {
  return names.aliasOf(name) !== undefined || isKnown("tool", name, [...names.tools.keys()], place);
}

export function checkDirectives(
  value: object,
  known: readonly string[],
  place: Place,
  escapeKey: string,
): void {
  for (const [key, , at] of entriesAt(value, place)) {
    if (known.includes(key)) continue;
    const hint = key.startsWith("$") ? didYouMean(key, known) : ` Put the value itself under "${escapeKey}".`;
    at.error("unknown-key", `"${key}" is not a key here.${hint}`, AT_KEY);
  }
}
