import { describeValue, GraphError } from "@graph/spec/errors";
import { isObject } from "@graph/spec/json";
import type { Value } from "../extensions/handler.ts";
import type { RunTypes } from "../typed.ts";

/** From the registry, since a `*.graph.ts` may import another copy of this package than the program that loads it. */
const DEFINED: unique symbol = Symbol.for("graph.defined");

/** The name of a definition that has neither a `name` nor a module. */
export const UNNAMED = "graph";

/** A graph that is written in code. It is checked when it is first used, and `load` gives its plan. */
export interface DefinedGraph<Input = Value, Output = Value, Types extends RunTypes = RunTypes> {
  readonly [DEFINED]: true;
  readonly definition: Readonly<Record<string, unknown>>;
  /** Of its module. Its paths start from there, or else from the working folder. */
  readonly url?: string;
  /** Never set: it carries the types. */
  readonly types?: { input: Input; output: Output; run: Types };
}

export function isDefined(source: unknown): source is DefinedGraph {
  return typeof source === "object" && source !== null && DEFINED in source;
}

export function define(definition: object, module?: { readonly url?: string }): DefinedGraph {
  if (!isObject(definition))
    throw new GraphError(
      "invalid-call",
      `defineGraph() takes an object with the keys of a graph file, not ${describeValue(definition)}.`,
    );
  return Object.freeze({ [DEFINED]: true as const, definition, url: module?.url });
}
