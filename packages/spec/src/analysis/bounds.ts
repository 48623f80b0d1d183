import { getOwn, setOwn } from "../json/values.ts";
import { typeOf } from "../nodes/index.ts";
import { featuresOf, type NodeFeatures } from "../plan/node-features.ts";
import type { GraphPlan, Limits, Plan, PlanNode } from "../plan/plan.ts";
import { roundAmount } from "../plan/tokens.ts";
import { type Amounts, NOTHING, plus, times } from "./amounts.ts";
import { count } from "./counts.ts";
import type { Flow, Step } from "./flow.ts";
import { heaviest } from "./heaviest.ts";
import type { ModelUse, Surroundings, Unknown } from "./model-calls.ts";
import { survey } from "./survey.ts";
import { mostItems } from "./text-size.ts";

/** Null if it cannot be known. `cost` is in USD. */
export interface Spend {
  modelCalls: number | null;
  tokens: number | null;
  cost: number | null;
}

/** The most that an uninterrupted run can take. */
export interface Bounds extends Spend {
  /** By top-level node. */
  visits: Record<string, number | null>;
  /** All visits, with those of items and children, as `limits.max_steps` counts them. */
  steps: number | null;
  units: number | null;
  /** For each top-level node that calls a model. They may add up to more than the whole, which counts one of several exclusive branches. */
  byNode: Record<string, Spend>;
  /** What the nodes leave open. Each makes a bound null, unless a limit stands in for it. */
  unknown: Unknown[];
}

interface Estimate {
  total: Amounts;
  nodes: { id: string; visits?: number; amounts: Amounts }[];
}

const NO_USE: ModelUse = { modelCalls: 0, tokens: 0, cost: 0, rate: 0, unknown: [] };
const CALLS_A_GRAPH = {
  bound: "modelCalls",
  key: "limits.max_model_calls",
  reason: "calls a graph as a tool",
} as const;

function mayCallGraph({ handler, builtIn, tools = [] }: NodeFeatures, graph: GraphPlan): boolean {
  // Code may call any of the graph's tools, and not just those that its node lists.
  const callable = handler || builtIn ? Object.keys(graph.tools) : tools;
  return callable.some((name) => getOwn(graph.tools, name)?.source?.kind === "graph");
}

/** What every visit counts as, whatever it does. */
const ofStep = ({ units = 0 }: PlanNode): Amounts => ({ modelCalls: 0, tokens: 0, cost: 0, steps: 1, units });

/** Beyond this, sums lose their last digits and could come out too low. */
const known = (amount: number): number | null => (amount <= Number.MAX_SAFE_INTEGER ? amount : null);

export function bounds(plan: Plan): Bounds {
  return boundsOf(plan, plan.limits, plan.format === undefined ? survey : undefined);
}

/** Without `flowOf`, the rules of version 1 do not hold, and each node's `mostVisits` is all that is known. */
export function boundsOf(root: GraphPlan, limits: Limits, flowOf?: (graph: GraphPlan) => Flow): Bounds {
  const unknown: Unknown[] = [];
  let dearest = 0;

  function ofImported(graph: GraphPlan, prefix: string): Estimate {
    const around = { graph, node: () => undefined };
    const nodes = graph.nodes.map((node) => {
      const { id, mostVisits: visits = Infinity } = node;
      return { id, visits, amounts: times(ofVisit(node, around, prefix + id, visits), visits) };
    });
    return { total: nodes.reduce((total, { amounts }) => plus(total, amounts), NOTHING), nodes };
  }

  function ofGraph(graph: GraphPlan, prefix: string): Estimate {
    if (!flowOf) return ofImported(graph, prefix);
    const flow = flowOf(graph);
    const counts = count(flow);
    const around = { graph, node: (id: string) => flow.nodes.get(id)?.node as PlanNode | undefined };
    const weights = new Map<Step, { working: Amounts; exhausted: Amounts }>();
    const nodes: Estimate["nodes"] = graph.nodes.map((node) => {
      const step = flow.nodes.get(node.id) as Step;
      const working = ofVisit(node, around, prefix + node.id, counts.works(step));
      weights.set(step, { working, exhausted: ofStep(node) });
      return { id: node.id, visits: counts.visits(step), amounts: times(working, counts.works(step)) };
    });
    let total = heaviest(flow.top, counts, weights);
    if (graph.finally) {
      const amounts = { ...ofVisit(graph.finally, around, `${prefix}finally`, 1), steps: 0, units: 0 };
      nodes.push({ id: "finally", amounts });
      total = plus(total, amounts);
    }
    return { total, nodes };
  }

  function ofVisit(node: PlanNode, around: Surroundings, path: string, visits: number): Amounts {
    const features = featuresOf(node);
    if (mayCallGraph(features, around.graph)) unknown.push({ ...CALLS_A_GRAPH, node: path });
    const {
      unknown: gaps,
      rate,
      modelCalls,
      tokens,
      cost,
    } = typeOf(node).modelCalls?.most(node, around, visits) ?? NO_USE;
    dearest = Math.max(dearest, rate);
    for (const gap of gaps) unknown.push({ ...gap, node: path });
    let attempt = { modelCalls, tokens, cost, steps: 0, units: 0 };
    const { child, items } = features;
    if (child) attempt = ofGraph(child.graph, `${path}/`).total;
    if (items) attempt = times(ofVisit(items.each, around, `${path}/each`, 1), mostItems(items, around));
    return plus(times(attempt, 1 + (node.retry?.count ?? 0)), ofStep(node));
  }

  const { total, nodes } = ofGraph(root, "");
  const gapsOf = new Map<string, Unknown[]>();
  for (const gap of unknown) {
    const [id = ""] = gap.node.split("/");
    if (!gapsOf.get(id)?.push(gap)) gapsOf.set(id, [gap]);
  }
  // Only a graph that is called as a tool leaves the calls open, and its visits count too.
  const callsGraphs = unknown.some(({ bound }) => bound === "modelCalls");
  const visits: Bounds["visits"] = {};
  const byNode: Bounds["byNode"] = {};
  for (const { id, visits: most, amounts } of nodes) {
    if (most !== undefined) setOwn(visits, id, known(most));
    if (amounts.modelCalls > 0 || gapsOf.has(id))
      setOwn(byNode, id, spendOf(amounts, gapsOf.get(id) ?? [], limits, dearest));
  }
  return {
    visits,
    ...spendOf(total, unknown, limits, dearest),
    steps: callsGraphs ? (limits.maxSteps ?? null) : known(total.steps),
    units: callsGraphs ? (limits.maxUnits ?? null) : known(roundAmount(total.units)),
    byNode,
    unknown,
  };
}

/** Where the graph itself sets no bound, a limit does, since limits are hard. */
function spendOf(
  { modelCalls, tokens, cost }: Amounts,
  gaps: readonly Unknown[],
  limits: Limits,
  rate: number,
): Spend {
  const lacks = (...which: Unknown["bound"][]): boolean => gaps.some(({ bound }) => which.includes(bound));
  const byTokens =
    lacks("modelCalls", "cost") || limits.maxTokens === undefined ? Infinity : limits.maxTokens * rate;
  return {
    modelCalls: lacks("modelCalls") ? (limits.maxModelCalls ?? null) : known(modelCalls),
    tokens: lacks("modelCalls", "tokens") ? (limits.maxTokens ?? null) : known(tokens),
    cost: known(roundAmount(gaps.length > 0 ? Math.min(limits.maxCost ?? Infinity, byTokens) : cost)),
  };
}
