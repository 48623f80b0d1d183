import type { Json, JsonObject } from "@graph/spec/json";
import {
  type CompiledGraph,
  type CompiledNode,
  checkInput,
  compileValue,
  fitted,
  type GraphNode,
} from "@graph/spec/plan";
import type { Job, Work } from "../jobs/job.ts";
import { prepareBuiltIn } from "./built-in.ts";
import type { NodeType } from "./node-type.ts";

/** Finds the child's input. The scheduler runs the child. */
export const graph: NodeType<GraphNode> = {
  prepare,
  behaviour: ({ builtIn }) => ({ runs: builtIn ? "code" : "expressions", mocks: "result" }),
};

function prepare(node: GraphNode, compiled: CompiledNode): Work {
  const child = compiled.child as CompiledGraph;
  const render = node.with === undefined ? undefined : compileValue(node.with);
  const declared = node.graph.input.properties;
  // A child in a file takes the fields that it declares, of however many its parent has.
  const inherited = (input: JsonObject): JsonObject =>
    declared
      ? Object.fromEntries(Object.entries(input).filter(([name]) => Object.hasOwn(declared, name)))
      : input;

  const expand = (job: Job, given: Json): Json => {
    let input: Json;
    try {
      input = checkInput(child, given, "The child's input");
    } catch (error) {
      if (job.visit.madeUpReads === 0) throw error;
      input = fitted(node.graph.input, given, "input");
    }
    job.expands = true;
    return input;
  };
  const { id, builtIn, writes = [] } = node;
  if (!builtIn)
    return (job) =>
      expand(job, render ? render(job.visit) : inherited(job.visit.value("input") as JsonObject));

  const open = prepareBuiltIn({ id, type: "code", next: [], with: {}, writes }, builtIn);
  return async (job) => {
    const given = await open(job);
    if (job.skipped !== undefined) return null;
    job.writes = undefined;
    job.route = undefined;
    return expand(job, given);
  };
}
