import { getOwn, setOwn } from "../json/values.ts";
import { typeOf } from "../nodes/index.ts";
import { featuresOf, type NodeFeatures } from "../plan/node-features.ts";
import type { GraphPlan, Limits, Plan, PlanNode } from "../plan/plan.ts";
import { MAX_RESENDS, roundAmount } from "../plan/tokens.ts";
import { type Amounts, NOTHING, plus, times } from "./amounts.ts";
import { analyseFlow } from "./analyse-flow.ts";
import { appendTo } from "./append.ts";
import { countVisits } from "./counts.ts";
import type { Flow, Step } from "./flow.ts";
import { largerCall, type ModelUse, NO_CALL, type Surroundings, type Unknown } from "./model-calls.ts";
import { surroundingsOf } from "./text-size.ts";
import { worstCase } from "./worst-case.ts";

/** Null if it cannot be known. `cost` is in USD. */
export interface Spend {
  modelCalls: number | null;
  tokens: number | null;
  cost: number | null;
}

/** The most that an uninterrupted run can take, even if every request is lost and sent again as often as it may be. */
export interface Bounds extends Spend {
  /** The same for a run in which no request is lost. */
  noneLost: Pick<Spend, "tokens" | "cost">;
  /** By top-level node. */
  visits: Record<string, number | null>;
  /** All visits, with those of items and children, as `limits.max_steps` counts them. */
  steps: number | null;
  units: number | null;
  /** For each top-level node that calls a model. They may add up to more than the whole, which counts one of several exclusive branches. */
  byNode: Record<string, Spend>;
  /** The top-level nodes with a call of unknown size, which counts as its model's whole context. */
  wholeContext: string[];
  /**
   * The reasons why a node's use cannot be known. Each makes a bound null, unless one of the graph's limits caps it.
   */
  unknown: Unknown[];
}

interface Estimate {
  total: Amounts;
  nodes: { id: string; visits?: number; amounts: Amounts }[];
}

const NO_USE: ModelUse = { modelCalls: 0, tokens: 0, cost: 0, rate: 0, largest: NO_CALL, unknown: [] };
const CALLS_A_GRAPH = {
  bound: "modelCalls",
  key: "limits.max_model_calls",
  reason: "calls a graph as a tool",
} as const;

const UNBOUNDED: Amounts = {
  modelCalls: Infinity,
  tokens: Infinity,
  cost: Infinity,
  steps: Infinity,
  units: Infinity,
};

const isOfCalls = ({ bound }: Unknown): boolean => bound === "modelCalls";

/** The graphs that can be called as tools, by alias. */
type Callable = ReadonlyMap<string, Called>;

interface Called {
  graph: GraphPlan;
  /** What it inherits. */
  callable: Callable;
  /** Of one call. It is worked out once, however many nodes make one. */
  estimate?: { total: Amounts; gaps: Unknown[]; fillsContext: boolean };
}

/** The aliases of the graphs that a node may call as tools. */
function graphToolsOf({ handler, builtIn, tools = [] }: NodeFeatures, graph: GraphPlan): string[] {
  // Code may call any of the graph's tools, and not just those that its node lists.
  const callable = handler || builtIn ? Object.keys(graph.tools) : tools;
  return callable.filter((name) => getOwn(graph.tools, name)?.source?.kind === "graph");
}

/** What a visit counts against `max_steps` and `max_units`, whatever its work is. */
const ofStep = ({ units = 0 }: PlanNode): Amounts => ({ modelCalls: 0, tokens: 0, cost: 0, steps: 1, units });

/** Null for an amount so large that its sums have lost digits, and could be too low. */
const exactOrNull = (amount: number): number | null => (amount <= Number.MAX_SAFE_INTEGER ? amount : null);

export function bounds(plan: Plan): Bounds {
  return boundsOf(plan, plan.limits, plan.format === undefined ? analyseFlow : undefined);
}

/**
 * `flowOf` is left out for an imported format, whose scheduling the proofs do not describe. Each node's `mostVisits`
 * is then all that is known.
 */
export function boundsOf(root: GraphPlan, limits: Limits, flowOf?: (graph: GraphPlan) => Flow): Bounds {
  const unknown: Unknown[] = [];
  let highestRate = 0;
  let largestCall = NO_CALL;
  let hasOpenVisits = false;
  /** The paths of the nodes with a call that only its model's context bounds. */
  const fillers: string[] = [];

  function ofImported(graph: GraphPlan, prefix: string, callable: Callable): Estimate {
    const around = surroundingsOf(graph, () => undefined);
    const nodes = graph.nodes.map((node) => {
      const { id, mostVisits: visits = Infinity } = node;
      return { id, visits, amounts: times(ofVisit(node, around, prefix + id, visits, callable), visits) };
    });
    return { total: nodes.reduce((total, { amounts }) => plus(total, amounts), NOTHING), nodes };
  }

  function ofGraph(graph: GraphPlan, prefix: string, inherited: Callable): Estimate {
    const callable = new Map(inherited);
    for (const [alias, plan] of Object.entries(graph.toolGraphs ?? {}))
      callable.set(alias, { graph: plan, callable: inherited });
    if (!flowOf) return ofImported(graph, prefix, callable);
    const flow = flowOf(graph);
    const counts = countVisits(flow);
    const around = surroundingsOf(graph, (id) => flow.nodes.get(id)?.node as PlanNode | undefined);
    const weights = new Map<Step, { working: Amounts; exhausted: Amounts }>();
    const nodes: Estimate["nodes"] = graph.nodes.map((node) => {
      const step = flow.nodes.get(node.id) as Step;
      const working = ofVisit(node, around, prefix + node.id, counts.workingVisits(step), callable);
      weights.set(step, { working, exhausted: ofStep(node) });
      return {
        id: node.id,
        visits: counts.visits(step),
        amounts: times(working, counts.workingVisits(step)),
      };
    });
    let total = worstCase(flow.top, counts, weights);
    if (graph.finally) {
      const amounts = {
        ...ofVisit(graph.finally, around, `${prefix}finally`, 1, callable),
        steps: 0,
        units: 0,
      };
      nodes.push({ id: "finally", amounts });
      total = plus(total, amounts);
    }
    return { total, nodes };
  }

  function ofCall(called: Called, path: string): Amounts {
    if (called.estimate) {
      for (const gap of called.estimate.gaps) unknown.push({ ...gap, node: path });
      if (called.estimate.fillsContext) fillers.push(path);
      return called.estimate.total;
    }
    const [gapsBefore, fillersBefore] = [unknown.length, fillers.length];
    const { total } = ofGraph(called.graph, `${path}/`, called.callable);
    called.estimate = {
      // The call is a visit too.
      total: plus(total, { ...NOTHING, steps: 1 }),
      gaps: [...new Map(unknown.slice(gapsBefore).map((gap) => [gap.reason, gap])).values()],
      fillsContext: fillers.length > fillersBefore,
    };
    return called.estimate.total;
  }

  /** What the graphs that a node calls as tools add to one attempt. */
  function ofCalls(features: NodeFeatures, graph: GraphPlan, path: string, callable: Callable): Amounts {
    const gapsBefore = unknown.length;
    const calls = graphToolsOf(features, graph).map((alias) => {
      const called = callable.get(alias);
      return called ? ofCall(called, path) : UNBOUNDED;
    });
    if (features.toolCall || calls.length === 0) return calls[0] ?? NOTHING;
    // A model or a handler may make any number of calls.
    hasOpenVisits = true;
    if (calls.some(({ modelCalls }) => modelCalls > 0) || unknown.length > gapsBefore)
      unknown.splice(gapsBefore, 0, { ...CALLS_A_GRAPH, node: path });
    return NOTHING;
  }

  function ofVisit(
    node: PlanNode,
    around: Surroundings,
    path: string,
    visits: number,
    callable: Callable,
  ): Amounts {
    const features = featuresOf(node);
    const called = ofCalls(features, around.graph, path, callable);
    const {
      unknown: gaps,
      rate,
      largest,
      fillsContext,
      modelCalls,
      tokens,
      cost,
    } = typeOf(node).modelCalls?.most(node, around, visits) ?? NO_USE;
    highestRate = Math.max(highestRate, rate);
    largestCall = largerCall(largestCall, largest);
    if (fillsContext) fillers.push(path);
    for (const gap of gaps) unknown.push({ ...gap, node: path });
    let attempt = plus({ modelCalls, tokens, cost, steps: 0, units: 0 }, called);
    const { child, items } = features;
    if (child) attempt = ofGraph(child.graph, `${path}/`, callable).total;
    if (items)
      attempt = times(ofVisit(items.each, around, `${path}/each`, 1, callable), around.mostItems(items));
    return plus(times(attempt, 1 + (node.retry?.count ?? 0)), ofStep(node));
  }

  const { total, nodes } = ofGraph(root, "", new Map());
  const filling = new Set(fillers.map((path) => path.split("/")[0] as string));
  const unknownByNode = new Map<string, Unknown[]>();
  for (const gap of unknown) {
    const [id = ""] = gap.node.split("/");
    appendTo(unknownByNode, id, gap);
  }
  const { maxModelCalls } = limits;

  function spend(amounts: Amounts, gaps: Unknown[], isLoose: boolean, sends = 1 + MAX_RESENDS): Spend {
    if (maxModelCalls !== undefined && gaps.some(isOfCalls)) {
      // Each call may be the largest that any graph makes.
      const most = times({ ...NOTHING, ...largestCall, modelCalls: 1 }, maxModelCalls);
      return spend(
        most,
        unknown.filter((gap) => !isOfCalls(gap)),
        true,
        sends,
      );
    }
    const sent = { ...amounts, tokens: amounts.tokens * sends, cost: amounts.cost * sends };
    return spendOf(sent, { gaps, isLoose, rate: highestRate }, limits);
  }
  const { tokens, cost } = spend(total, unknown, filling.size > 0, 1);
  const visits: Bounds["visits"] = {};
  const byNode: Bounds["byNode"] = {};
  for (const { id, visits: most, amounts } of nodes) {
    if (most !== undefined) setOwn(visits, id, exactOrNull(most));
    if (amounts.modelCalls > 0 || unknownByNode.has(id))
      setOwn(byNode, id, spend(amounts, unknownByNode.get(id) ?? [], filling.has(id)));
  }
  return {
    visits,
    ...spend(total, unknown, filling.size > 0),
    noneLost: { tokens, cost },
    steps: hasOpenVisits ? (limits.maxSteps ?? null) : exactOrNull(total.steps),
    units: hasOpenVisits ? (limits.maxUnits ?? null) : exactOrNull(roundAmount(total.units)),
    byNode,
    wholeContext: [...filling],
    unknown,
  };
}

/**
 * Where the nodes give no bound, or a loose one that rests on full contexts, a limit is the bound, since a run never
 * passes one. Any other bound may be above its limit, which is how an author learns that the limit is too low.
 */
function spendOf(
  { modelCalls, tokens, cost }: Amounts,
  { gaps, isLoose, rate }: { gaps: readonly Unknown[]; isLoose: boolean; rate: number },
  { maxTokens = Infinity, maxCost = Infinity }: Limits,
): Spend {
  const lacks = (...which: Unknown["bound"][]): boolean => gaps.some(({ bound }) => which.includes(bound));
  const bounded = (amount: number, isOpen: boolean, limit: number): number =>
    isOpen ? limit : Math.min(amount, isLoose ? limit : Infinity);
  const byTokens = lacks("modelCalls", "cost") || maxTokens === Infinity ? Infinity : maxTokens * rate;
  return {
    modelCalls: lacks("modelCalls") ? null : exactOrNull(modelCalls),
    tokens: exactOrNull(bounded(tokens, lacks("modelCalls", "tokens"), maxTokens)),
    cost: exactOrNull(roundAmount(bounded(cost, gaps.length > 0, Math.min(maxCost, byTokens)))),
  };
}
