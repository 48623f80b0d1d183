import {
  featuresOf,
  type GraphPlan,
  type OwnCheck,
  type Plan,
  type PlanNode,
  setOwnCheck,
} from "@graph/spec/plan";
import { type KeyPath, placeOf } from "./key-lines.ts";

/** A copy of the plan, whose schemas have the checks that `find` gives for their places in the definition. */
export function withChecks(given: Plan, find: (place: string) => OwnCheck | undefined): Plan {
  const plan: Plan = JSON.parse(JSON.stringify(given));

  function attach(schema: object | null | undefined, path: KeyPath, mayChange: boolean): void {
    const check = schema && find(placeOf(path));
    if (check) setOwnCheck(schema, check, mayChange);
  }

  function inNode(node: PlanNode, path: KeyPath, graph: GraphPlan): void {
    const { output, question, items, child } = featuresOf(node);
    attach(output, [...path, "output"], true);
    attach(question?.form, [...path, "form"], true);
    if (items) inNode(items.each, [...path, "each"], graph);
    if (!child) return;
    const { tools, state, vars } = child.graph;
    for (const [alias, entry] of Object.entries(graph.tools))
      if (JSON.stringify(tools[alias]) === JSON.stringify(entry)) tools[alias] = { ...entry };
    const shared = graph.state.filter(({ name }) => child.share.includes(name));
    child.graph.state = state.map((field) => shared.find(({ name }) => name === field.name) ?? field);
    // Only a child with a file of its own has `vars`.
    inGraph(child.graph, vars ? [...path, "file"] : path, child.share, vars !== undefined);
  }

  function inGraph(graph: GraphPlan, usedAt: KeyPath, shared: readonly string[], isWhole = true): void {
    const path = graph.module === undefined ? usedAt : [graph.module];
    if (isWhole) {
      attach(graph.input, [...path, "input"], true);
      // The scheduler works out the output and the state again in a replay, which may not have the schemas.
      attach(graph.output, [...path, "output"], false);
      attach(graph.state, [...path, "state"], false);
    }
    for (const { name, schema } of graph.state)
      if (!shared.includes(name)) attach(schema, [...path, "state", name], false);
    for (const [alias, entry] of Object.entries(graph.tools)) {
      entry.input &&= { ...entry.input };
      attach(entry.input, [...path, "tools", alias, "input"], true);
    }
    for (const [alias, called] of Object.entries(graph.toolGraphs ?? {}))
      inGraph(called, [...path, "tools", alias, "graph"], []);
    for (const node of graph.nodes) inNode(node, [...path, "nodes", node.id], graph);
    if (graph.finally) inNode(graph.finally, [...path, "finally"], graph);
  }

  inGraph(plan, [], []);
  return plan;
}
