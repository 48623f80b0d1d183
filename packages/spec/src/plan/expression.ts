import type { ASTNode } from "@marcbachmann/cel-js";
import { describeValue } from "../errors/describe.ts";
import { GraphError, messageOf } from "../errors/graph-error.ts";
import { getMember, type Json } from "../json/values.ts";
import { cel, meteredCel } from "./cel.ts";
import { withAnyKeys, withLookupMaps } from "./cel-values.ts";
import { isOverLimit } from "./meter.ts";
import { type PlainPath, type Translation, translate } from "./translate.ts";

/** What an expression reads. Nothing is gathered before it is asked for. */
export interface Scope {
  value(name: string): Json;
  /** `name.key`, without building all of `name`. */
  member(name: string, key: string): Json;
  /** A whole number that is read or computed may lose digits, as it did when a journal of version 1 was written. */
  readonly roundsNumbers?: boolean;
  /** In a dry run: how many reads so far have given what rests on a placeholder. */
  readonly madeUpReads?: number;
}

export type Evaluator<T = Json> = (scope: Scope) => T;

const DOTTED_NAME = /^(?!(?:true|false|null)\b)[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*$/;

export function parseExpression(source: string): Translation {
  if (DOTTED_NAME.test(source)) {
    return { source: "_0", paths: [source.split(".") as unknown as PlainPath], functions: [], patterns: [] };
  }
  if (source === "") throw new GraphError("invalid-expression", "The expression is empty.");
  try {
    return translate(cel().parse(source).ast);
  } catch (error) {
    throw new GraphError(
      "invalid-expression",
      `Cannot read the expression "${shorten(source)}": ${explain(error)}.`,
    );
  }
}

export const shorten = (source: string): string =>
  source.length > 100 ? `${source.slice(0, 100)}…` : source;

/** A cel-js error, in terms of what the author wrote and not of its translation. */
export function explain(error: unknown): string {
  if (/^Exceeded maxDepth|call stack/.test(messageOf(error))) return "it is nested more than 250 deep";
  return ((error as { summary?: string }).summary ?? messageOf(error))
    .replace(/dyn<(\w+)>/g, "$1")
    .replace(/\b(double|int)\b(?!\()/g, "number")
    .replace(/\b_(matches|join)\b/g, "$1")
    .replace(/^found no matching overload for '_concat\((.*), (.*)\)'/, "cannot compute $1 + $2")
    .replace(/^No such key: .*\[object \w+\].*/s, "a list or an object cannot be a key")
    .replace(/^no such overload: (.*)/, "cannot compute $1")
    .replace(/^found no matching overload for '(.*)'/, "there is no $1")
    .replace(/\.$/, "");
}

function compilePath([root, ...steps]: PlainPath): Evaluator {
  const [first, ...rest] = steps;
  if (typeof first !== "string") return (scope) => steps.reduce<Json>(getMember, scope.value(root));
  if (rest.length === 0) return (scope) => scope.member(root, first);
  return (scope) => rest.reduce<Json>(getMember, scope.member(root, first));
}

/** The value may be live state, or not JSON at all: pass it through `freezeJson` before keeping it. */
export function compileExpression(source: string): Evaluator<unknown> {
  const translation = parseExpression(source);
  const readers = translation.paths.map((path, position) => ({
    name: `_${position}`,
    read: compilePath(path),
  }));
  if (translation.source === "_0" && readers[0]) return readers[0].read;

  const metered = translate(translation.ast as ASTNode, true).source;
  const program = withLookupMaps(meteredCel().parse(metered), translation.lookups);
  const evaluate = withAnyKeys(program, metered.includes("_object("));
  return (scope) => {
    const variables: Record<string, Json> = { _rounds: scope.roundsNumbers ?? false };
    const { madeUpReads } = scope;
    for (const { name, read } of readers) variables[name] = read(scope);
    try {
      return evaluate(variables);
    } catch (error) {
      // The real value may well have what the placeholder lacks.
      if (scope.madeUpReads !== madeUpReads) return `(${shorten(source)})`;
      if (isOverLimit())
        throw new GraphError("too-large", `The expression "${shorten(source)}" failed: ${explain(error)}.`);
      const absent = translation.paths.find((_, position) => variables[`_${position}`] === null);
      const hint = absent ? ` ${absent.join(".")} is null here; test it with has() or != null first.` : "";
      throw new GraphError(
        "expression-failed",
        `The expression "${source}" failed: ${explain(error)}.${hint}`,
      );
    }
  };
}

/** Null counts as false, so a rule may test a flag of a node that has not run. */
export function compileCondition(source: string): Evaluator<boolean> {
  const evaluate = compileExpression(source);
  return (scope) => {
    const { madeUpReads } = scope;
    const value = evaluate(scope);
    if (typeof value === "boolean" || value === null || scope.madeUpReads !== madeUpReads)
      return value === true;
    throw new GraphError(
      "expression-failed",
      `The condition "${source}" gave ${describeValue(value)}. It must give true or false.`,
    );
  };
}
