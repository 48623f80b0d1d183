import { toJson } from "../json/copy.ts";
import type { JsonObject } from "../json/values.ts";
import { type Conformer, compileSchema } from "../schema/conform.ts";
import { compileField, type Field } from "./compile-field.ts";
import { compileCondition, type Evaluator } from "./expression.ts";
import { featuresOf, isOutput, type NodeFeatures } from "./node-features.ts";
import { failureTargets, type GraphPlan, type PlanNode, successors } from "./plan.ts";
import { compileValue } from "./template.ts";

/** A plan with every name resolved, built once and shared by all its runs. */
export interface CompiledGraph {
  plan: GraphPlan;
  memoryName: string;
  nodes: CompiledNode[];
  /** Those whose result can be the graph's output. */
  outputs: CompiledNode[];
  /** The agents with `handoff`. */
  handingOver: CompiledNode[];
  byId: Map<string, CompiledNode>;
  start: Edge[];
  loops: CompiledLoop[];
  finally: CompiledNode | undefined;
  /** By alias, a `graph` node for each graph that its nodes can call as a tool. */
  callable: Map<string, CompiledNode>;
  fields: Map<string, Field>;
  vars: JsonObject | undefined;
  checkInput: Conformer;
  checkOutput: Conformer | undefined;
  /** For each vertex (the nodes, then the loops), those directly downstream. A join uses them to tell whether a branch can still reach it. */
  feeds: number[][];
}

export interface CompiledNode {
  plan: PlanNode;
  features: NodeFeatures;
  graph: CompiledGraph;
  /** Its position in its graph, or -1 in `each`, in `finally` and as a tool. */
  index: number;
  /** Its position among all the plan's nodes, at any depth. */
  serial: number;
  next: Edge[];
  choices: Map<string, Edge[]> | undefined;
  onFailure: Edge[];
  resets: CompiledNode[];
  incoming: number;
  /** Once per message; once nothing more can come; or once every edge has a message. */
  runs: "per-message" | "when-settled" | "when-complete";
  /** The innermost loop around it. */
  loop: CompiledLoop | undefined;
  when: Evaluator<boolean> | undefined;
  set: [field: string, value: Evaluator][];
  each: CompiledNode | undefined;
  child: CompiledGraph | undefined;
}

export interface Edge {
  from?: CompiledNode;
  to: CompiledNode;
  back: boolean;
}

export interface CompiledLoop {
  index: number;
  head: CompiledNode;
  parent: CompiledLoop | undefined;
}

/** Tells a run's memories apart. Files in different folders may have one name. */
export const memoryNameOf = ({ name, dir, isNamedByFile }: GraphPlan): string =>
  isNamedByFile && dir !== "." ? `${dir}/${name}` : name;

/** Adds each node that it compiles, at any depth, to `all`. */
export function compileGraph(
  plan: GraphPlan,
  all: CompiledNode[] = [],
  parent?: CompiledGraph,
): CompiledGraph {
  const graph: CompiledGraph = {
    plan,
    memoryName: memoryNameOf(plan),
    nodes: [],
    outputs: [],
    handingOver: [],
    byId: new Map(),
    start: [],
    loops: [],
    finally: undefined,
    callable: new Map(
      [...(parent?.callable ?? [])].filter(([id]) => plan.tools[id]?.source?.kind === "graph"),
    ),
    fields: new Map(plan.state.map((field) => [field.name, compileField(field)])),
    vars: plan.vars && (toJson(plan.vars, "vars") as JsonObject),
    checkInput: compileSchema(plan.input),
    checkOutput: plan.output && compileSchema(plan.output),
    feeds: [],
  };
  for (const [id, called] of Object.entries(plan.toolGraphs ?? {})) {
    const node: PlanNode = { id, type: "graph", graph: called, with: "{{ previous }}", share: [], next: [] };
    graph.callable.set(id, compileNode(node, -1, graph, all));
  }
  graph.nodes = plan.nodes.map((node, index) => compileNode(node, index, graph, all));
  graph.outputs = graph.nodes.filter((node) => isOutput(node.plan));
  graph.handingOver = graph.nodes.filter(({ features }) => features.handoff);
  graph.finally = plan.finally && compileNode(plan.finally, -1, graph, all);
  for (const node of graph.nodes) graph.byId.set(node.plan.id, node);
  wire(graph);
  return graph;
}

function compileNode(plan: PlanNode, index: number, graph: CompiledGraph, all: CompiledNode[]): CompiledNode {
  const features = featuresOf(plan);
  // A called graph's own `max_seconds` is a timeout on the call.
  const seconds = features.child?.graph.ownLimits?.maxSeconds;
  const node: CompiledNode = {
    plan:
      seconds === undefined ? plan : { ...plan, timeout: Math.min(plan.timeout ?? Infinity, seconds * 1000) },
    features,
    graph,
    index,
    serial: all.length,
    next: [],
    choices: undefined,
    onFailure: [],
    resets: [],
    incoming: 0,
    runs: "per-message",
    loop: undefined,
    when: plan.when === undefined ? undefined : compileCondition(plan.when),
    set: Object.entries(plan.set ?? {}).map(([field, template]) => [field, compileValue(template)]),
    each: undefined,
    child: undefined,
  };
  all.push(node);
  if (features.items) node.each = compileNode(features.items.each, -1, graph, all);
  if (features.child) node.child = compileGraph(features.child.graph, all, graph);
  return node;
}

/** From the innermost outwards. */
function loopsAround(node: CompiledNode): CompiledLoop[] {
  const loops: CompiledLoop[] = [];
  for (let loop = node.loop; loop; loop = loop.parent) loops.push(loop);
  return loops;
}

function wire(graph: CompiledGraph): void {
  const { plan, nodes, loops } = graph;
  const find = (id: string): CompiledNode => graph.byId.get(id) as CompiledNode;
  for (const [index, { head, parent, nodes: members }] of plan.loops.entries()) {
    const loop = { index, head: find(head), parent: parent === undefined ? undefined : loops[parent] };
    loops.push(loop);
    for (const id of members) find(id).loop = loop;
  }

  const isBack = (from: CompiledNode, to: CompiledNode): boolean =>
    to.loop?.head === to && loopsAround(from).includes(to.loop);
  const vertexOf = (loop: CompiledLoop): number => nodes.length + loop.index;
  graph.feeds = Array.from({ length: nodes.length + loops.length }, () => []);
  graph.start = plan.start.map((id) => ({ to: find(id), back: false }));
  for (const { to } of graph.start) to.incoming++;

  for (const node of nodes) {
    const edges = (ids: string[]): Edge[] =>
      ids.map(find).map((to) => ({ from: node, to, back: isBack(node, to) }));
    node.next = edges(node.plan.next);
    node.choices = node.plan.choices && new Map(node.plan.choices.map(({ name, to }) => [name, edges(to)]));
    node.onFailure = edges(failureTargets(node.plan));
    node.resets = node.plan.reset?.map(find) ?? [];

    const around = loopsAround(node);
    for (const { to, back } of edges(successors(node.plan))) {
      to.incoming++;
      if (back) continue;
      const aroundTarget = loopsAround(to);
      const left = around.findLast((loop) => !aroundTarget.includes(loop));
      const entered = aroundTarget.filter((loop) => !around.includes(loop));
      graph.feeds[left ? vertexOf(left) : node.index]?.push(to.index, ...entered.map(vertexOf));
    }
  }
  for (const node of nodes) {
    if (node.plan.join === "all") node.runs = "when-complete";
    else if (node.plan.join !== "any" && node.incoming > 1) node.runs = "when-settled";
  }
}
