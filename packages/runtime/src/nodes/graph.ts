import { compileValue, type GraphNode, type JsonObject } from "@graph/spec/plan";
import { checkInput } from "../input.ts";
import type { CompiledGraph } from "../scheduler/compile.ts";
import type { NodeKind } from "./index.ts";

/** Finds the child's input. The scheduler runs the child. */
export const graph: NodeKind<GraphNode> = (node, compiled) => {
  const child = compiled.child as CompiledGraph;
  const render = node.with === undefined ? undefined : compileValue(node.with);
  const declared = node.graph.input.properties;
  // A child in a file takes the fields that it declares, of however many its parent has.
  const inherited = (input: JsonObject): JsonObject =>
    declared
      ? Object.fromEntries(Object.entries(input).filter(([name]) => Object.hasOwn(declared, name)))
      : input;

  return (job) => {
    const input = checkInput(
      child,
      render ? render(job.visit) : inherited(job.visit.frame.input),
      "The child's input",
    );
    job.expands = true;
    return input;
  };
};
