import type { Conversion, Document } from "@graph/spec";
import { type Json, mapValues } from "@graph/spec/json";
import { dirname, relative } from "pathe";
import { Differences } from "../../converting/differences.ts";
import { mostUnits } from "../check/pitfalls.ts";
import type { LoopGraph, LoopNode } from "../graph.ts";
import { MODELS, type PlanOptions, toolsOf } from "../plan/parts.ts";
import { convertWalk } from "./chain.ts";
import { executes } from "./walk.ts";

export function convertGraph(
  graph: LoopGraph,
  name: string,
  options: PlanOptions,
  source: Document,
  target: string,
): Conversion {
  const differences = new Differences();
  differences.list(
    "The goal resolver, the slots and presets, and a client's conversation: nodes read the message as it is.",
  );
  refuseBudgets(graph, differences);
  refuseLenience(graph, differences);
  // The file tools stay in the original's folder, wherever the result is saved.
  const root = relative(dirname(target), dirname(source.file)) || ".";
  const tools = graph.nodes.some(executes) ? toolsOf(options, root) : undefined;
  const fields = new Map<string, Json>();
  const nodes = convertWalk(graph, {
    differences,
    tools: Object.keys(tools ?? {}),
    prefix: "",
    fieldPrefix: "",
    fields,
    repeats: false,
  });
  const document = {
    graph: 1,
    name,
    description: graph.description,
    input: { message: { type: "string", minLength: 1 } },
    models: options.model === undefined ? MODELS : undefined,
    defaults: { model: options.model ?? "local" },
    tools: tools && mapValues(tools, (entry) => entry.source?.config ?? {}),
    limits: graph.budget === undefined ? undefined : { max_units: graph.budget },
    state: Object.fromEntries(fields),
    nodes,
  };
  return { document: JSON.parse(JSON.stringify(document)), lost: differences.lost(source) };
}

/** Whether it, or a node in its branches, asks a model for a verdict or a choice. */
const judges = ({ primitive, config, branches }: LoopNode): boolean =>
  primitive === "critic" ||
  config.decider === "llm" ||
  branches.some(({ graph }) => graph.nodes.some(judges));

/**
 * Version 1 fails a verdict or a choice that has a field too many, which the original takes. That must not lead to a
 * tool. `toolsFollow` says that some can run after this graph, which is then a branch.
 */
function refuseLenience({ nodes }: LoopGraph, differences: Differences, toolsFollow = false): void {
  const jumping = nodes.filter(({ controls }) => controls.length > 0);
  const lastTool = nodes.findLastIndex(executes);
  const loopsToTools = jumping.length > 0 && lastTool >= 0;
  // After a critic that is skipped, a gate reads an earlier verdict.
  const hasGate = jumping.some(({ primitive }) => primitive === "gate");
  for (const node of nodes) {
    const later = toolsFollow || node.position < lastTool;
    const isSkipped =
      node.primitive === "critic" && node.skips && jumping.length > 0 && (later || (hasGate && loopsToTools));
    if (isSkipped || (node.retries > 0 && node.branches.length > 0 && judges(node) && executes(node))) {
      differences.refuse(
        [...node.path, "on_failure"],
        `Version 1 fails a verdict or a choice that has more fields than were asked for, and the "on_failure" of "${node.id}" could then run tools that this file does not. Remove it.`,
      );
    }
    for (const { graph } of node.branches) refuseLenience(graph, differences, later || loopsToTools);
  }
}

/** Version 1 has one budget for the run, and stops all branches when that is spent. */
function refuseBudgets(graph: LoopGraph, differences: Differences): void {
  const last = graph.nodes.findLast((node) => node.branches.length > 0 && executes(node));
  const repeats = graph.nodes.some(({ controls }) => controls.length > 0);
  const most = last
    ? mostUnits(repeats ? graph : { ...graph, nodes: graph.nodes.slice(0, last.position + 1) })
    : 0;
  if (most > (graph.budget ?? Infinity)) {
    differences.refuse(
      [...graph.path, "budget"],
      `The budget can run out in the branches of "${last?.id}", and version 1 could then run the tools of other branches than this file does. Raise it to ${most}, or remove it.`,
    );
  }
  const inside = [graph];
  for (const { nodes } of inside) {
    for (const { name, budget = Infinity, graph: branch } of nodes.flatMap(({ branches }) => branches)) {
      inside.push(branch);
      const needed = mostUnits(branch);
      if (needed <= budget) continue;
      differences.refuse(
        [...branch.path.slice(0, -1), "budget"],
        `The budget of the branch "${name}" can stop it, and version 1 would go on and run its tools. Raise it to ${needed}, or remove it.`,
      );
    }
  }
}
