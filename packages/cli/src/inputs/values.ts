import { describeValue, GraphError, messageOf } from "@graph/spec/errors";
import { getOwn, isList, type Json, parseExactJson } from "@graph/spec/json";
import type { GraphPlan } from "@graph/spec/plan";
import { usageError } from "../errors.ts";
import { allNodes, childOf } from "../print/outline.ts";

// Values that are typed on a command line or at a prompt.

export function parseJson(text: string, subject: string, advice = ""): Json {
  try {
    return parseExactJson(text, subject);
  } catch (error) {
    if (GraphError.is(error)) throw usageError(error.message);
    throw usageError(`${subject} is not JSON: ${messageOf(error)}.${advice}`);
  }
}

export function jsonOrText(text: string, subject: string): Json {
  try {
    return parseExactJson(text, subject);
  } catch (error) {
    if (GraphError.is(error)) throw usageError(error.message);
    return text;
  }
}

function assignments(
  flag: string,
  texts: readonly string[],
  read: (name: string, text: string) => Json,
): Record<string, Json> {
  const entries = texts.map((text): [string, Json] => {
    const at = text.indexOf("=");
    if (at < 1) throw usageError(`${flag} takes name=value, not "${text}".`);
    return [text.slice(0, at), read(text.slice(0, at), text.slice(at + 1))];
  });
  return Object.fromEntries(entries);
}

/** A path needs no quotes, in a field that `takesPath`. */
export function parsePatch(
  texts: readonly string[],
  takesPath: (name: string) => boolean,
): Record<string, Json> {
  return assignments("--set", texts, (name, text) =>
    takesPath(name) && !/^\s*([[{"]|null\s*$)/.test(text)
      ? text
      : parseJson(text, `The value of --set ${name}`, ` Text needs quotes: --set '${name}="…"'`),
  );
}

function defaultOf(graph: GraphPlan, name: string): Json | undefined {
  const declared = getOwn(graph.vars, name);
  if (declared !== undefined) return declared;
  const children = allNodes(graph).flatMap((node) => childOf(node) ?? []);
  return children.map((child) => defaultOf(child, name)).find((value) => value !== undefined);
}

const kindOf = (value: Json): string => (value === null ? "null" : isList(value) ? "list" : typeof value);

/** Each value takes the type of its declared default, so `version=1.10` stays text where that is text. */
export function parseVars(
  texts: readonly string[],
  graph: GraphPlan,
  areText: boolean,
): Record<string, Json> {
  return assignments("--var", texts, (name, text) => {
    const declared = defaultOf(graph, name) ?? null;
    if (typeof declared === "string" || areText) return text;
    const value = jsonOrText(text, `--var ${name}`);
    if (declared === null || kindOf(value) === kindOf(declared)) return value;
    const example = JSON.stringify(declared);
    throw usageError(
      `--var ${name} takes a JSON ${kindOf(declared)}, such as ${example}, not ${describeValue(value)}.`,
    );
  });
}
