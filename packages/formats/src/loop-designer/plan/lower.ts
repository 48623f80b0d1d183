import type { CodeNode, DrawnEdge, GraphNode, GraphPlan, NodeBase, Plan, PlanNode } from "@graph/spec/plan";
import { isLoopId } from "../check/read.ts";
import { costOf, distinct, type LoopGraph, type LoopNode, mostVisits } from "../graph.ts";
import { ANSWER } from "../names.ts";
import { needsOf } from "../primitives.ts";
import { type BranchConfig, CONTINUE, type DispatchConfig, type NodeConfig, REPEAT } from "./config.ts";
import {
  answerStep,
  calls,
  field,
  goalStep,
  graphPlan,
  MAX_TASKS,
  type PlanOptions,
  rootPlan,
  step,
  TO_BLACKBOARD,
  toolTurnsOf,
  WALK_STATE,
} from "./parts.ts";

const DISPATCH = "_branches";
const WRITES = ["conversation", "feedback", "passes", "pruned"];

interface LowerOptions extends PlanOptions {
  ceiling: number | undefined;
}

/** A serial chain in the order of the walk, with a jump for each control edge. */
export function lowerGraph(graph: LoopGraph, name: string, options: PlanOptions): Plan {
  const nodes = chainOf(graph, { ...options, ceiling: graph.budget });
  const plan = graphPlan(options, {
    name,
    ...(graph.description !== undefined && { description: graph.description }),
    state: WALK_STATE,
    nodes: [goalStep(options, (nodes[0] as PlanNode).id), ...nodes, answerStep(true)],
  });
  return rootPlan(plan, widthOf(graph));
}

/** The most branches that can be at work together. */
function widthOf({ nodes, maxParallel }: LoopGraph): number {
  return nodes.reduce((widest, { branches }) => {
    const widths = branches.map(({ graph }) => widthOf(graph)).sort((a, b) => b - a);
    return Math.max(
      widest,
      widths.slice(0, maxParallel).reduce((sum, width) => sum + width, 0),
    );
  }, 1);
}

function chainOf(graph: LoopGraph, lowering: LowerOptions): PlanNode[] {
  const visits = mostVisits(graph);
  const hasPlans = graph.nodes.some(({ primitive }) => primitive === "plan");
  const prunable = new Set<LoopNode>();
  return graph.nodes.map((node) => {
    if (node.sources.some((source) => source.primitive === "route" || prunable.has(source)))
      prunable.add(node);
    const config = configOf(node, prunable.has(node), lowering);
    const keys = {
      ...wiringOf(node, graph.nodes[node.position + 1]?.id ?? ANSWER),
      title: `${node.id}: ${node.primitive}`,
      drawn: arrowsOf(node),
      set: TO_BLACKBOARD,
      mostVisits: visits[node.position] as number,
      ...(config.cost > 0 && { units: config.cost }),
    };
    if (node.primitive !== "parallel") {
      const asks = callsOf(node, hasPlans, lowering);
      const chooses = node.primitive === "route" || node.primitive === "gate" || config.control;
      const actsAs = chooses ? "gate" : asks ? "agent" : "transform";
      return step(node.id, node.primitive, actsAs, config, {
        ...keys,
        writes: WRITES,
        ...(asks && { calls: asks }),
      });
    }
    const work = { builtIn: { handler: "parallel", config }, writes: WRITES };
    const inner = branchesOf(node, graph.maxParallel, lowering);
    return { id: node.id, type: "graph", join: "any", ...keys, ...work, graph: inner, share: [] };
  });
}

function configOf(node: LoopNode, isPrunable: boolean, { ceiling }: LowerOptions): NodeConfig {
  const { id, position, primitive } = node;
  const sources = isPrunable || primitive === "merge" ? node.sources : [];
  const [control] = node.controls;
  return {
    id,
    primitive,
    position,
    own: node.config,
    cost: costOf(node),
    attempts: node.retries + 1,
    ...(ceiling !== undefined && { ceiling }),
    sources: sources.map((source) => source.id),
    routes: sources.filter((source) => source.primitive === "route").map((source) => source.id),
    needs: needsOf(primitive),
    ...(control && {
      control: { to: control.to.id, position: control.to.position, maxPasses: control.maxPasses },
    }),
  };
}

type Wiring = Pick<NodeBase, "next" | "choices" | "retry" | "onFailure">;

function wiringOf({ controls: [control], retries, skips }: LoopNode, following: string): Wiring {
  const retry = retries > 0 && { retry: { count: retries, delay: 0 } };
  if (!control) return { next: [following], ...retry, ...(skips && { onFailure: "skip" }) };
  const choices = [
    { name: CONTINUE, to: [following] },
    { name: REPEAT, to: [control.to.id] },
  ];
  // A node that is skipped takes no choice, so this one needs a failure route to go on.
  return { next: [], choices, ...retry, ...(skips && { onFailure: { next: [following] } }) };
}

function arrowsOf({ targets, controls: [control], position }: LoopNode): DrawnEdge[] {
  const arrows: DrawnEdge[] = distinct(targets).map(({ id }) => ({ to: id, isImplied: true }));
  if (arrows.length === 0) arrows.push({ to: ANSWER, isImplied: true });
  if (!control) return arrows;
  const { to, maxPasses } = control;
  const label = `not passed, up to ${maxPasses}`;
  return [...arrows, { to: to.id, label, choice: REPEAT, ...(to.position < position && { isBack: true }) }];
}

function callsOf(node: LoopNode, hasPlans: boolean, options: PlanOptions): CodeNode["calls"] {
  const perTask = toolTurnsOf(costOf(node)).most + 1;
  switch (node.primitive) {
    case "research":
      return calls(options, perTask, true);
    case "act":
      return calls(options, perTask * (hasPlans ? MAX_TASKS : 1), true);
    case "route":
      return node.config.decider === "llm" && node.budget !== 0 ? calls(options, 1) : undefined;
    case "plan":
    case "critic":
      return calls(options, 1);
    default:
      return undefined;
  }
}

/** One node starts the branches, and hears from each as it ends, so that it can start the next. */
function branchesOf({ id, branches }: LoopNode, atOnce: number, lowering: LowerOptions): GraphPlan {
  const taken = new Set<string>();
  const nodes = branches.map(({ name, budget, graph }, index): GraphNode => {
    const branchId = isLoopId(name) && !taken.has(name) ? name : `_${index}`;
    taken.add(branchId);
    const config: BranchConfig = { name, index, ...(budget !== undefined && { ceiling: budget }) };
    const chain = [...chainOf(graph, lowering), answerStep(false)];
    return {
      id: branchId,
      type: "graph",
      title: name,
      builtIn: { handler: "branch", config },
      writes: [],
      graph: graphPlan(lowering, { name, state: WALK_STATE, nodes: chain }),
      share: [],
      next: [DISPATCH],
      onFailure: { next: [DISPATCH] },
      drawn: [],
      mostVisits: 1,
    };
  });
  const config: DispatchConfig = { branches: [...taken], atOnce };
  const dispatch = step(DISPATCH, "dispatch", "transform", config, {
    title: `up to ${atOnce} at once`,
    choices: config.branches.map((name) => ({ name, to: [name] })),
    drawn: config.branches.map((name) => ({ to: name, choice: name })),
    writes: ["failures"],
    mostVisits: branches.length + 1,
  });
  return graphPlan(lowering, {
    name: id,
    state: [field("failures", "merge")],
    nodes: [dispatch, ...nodes],
    returns: `{{ results["${DISPATCH}"] }}`,
  });
}
