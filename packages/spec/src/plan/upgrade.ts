import { canonicalJson } from "../json/canonical.ts";
import type { Json, JsonObject } from "../json/values.ts";
import { featuresOf } from "./node-features.ts";
import type { CodeNode, DrawnEdge, GraphPlan, Plan, PlanNode, StateField } from "./plan.ts";

// Only this file knows what a plan of version 1 had in other places. Those were all keys of imported formats.

type OldGraph = GraphPlan & {
  lockstep?: JsonObject;
  seedsState?: true;
  openVars?: boolean;
  state: (StateField & { startsAbsent?: true })[];
  nodes: OldNode[];
};

type OldNode = PlanNode & {
  betweenRounds?: true;
  captions?: { to: string; choice?: string; text: string }[];
  opener?: { handler: string; config: JsonObject; writes: string[] };
  calls?: CodeNode["calls"] & { providerDefaults?: Json };
};

type OldPlan = Plan & { memoryKeys?: string[]; stream?: string; store?: string };

/** The plan in today's form. It keeps its `version`, which also says where its graph's memory is. */
export function upgradePlan(plan: Plan): Plan {
  const { memoryKeys: _keys, stream: _stream, store: _store, format, ...rest } = plan as OldPlan;
  if (plan.version !== 1 || format === undefined) return plan;
  // The turns of folder agents were a format.
  return { ...(upgradeGraph(rest, format) as Plan), ...(format !== "agentgraph" && { format }) };
}

function upgradeGraph(graph: OldGraph, format: string): GraphPlan {
  const { lockstep, seedsState, openVars: _open, ...rest } = graph;
  const between = graph.nodes.flatMap((node: OldNode) => (node.betweenRounds ? node.id : []));
  const options = { ...lockstep, ...(seedsState && { stateFromInput: true, between }) };
  return {
    ...rest,
    state: graph.state.map(({ startsAbsent: _absent, ...field }: OldGraph["state"][number]) => field),
    nodes: graph.nodes.map((node) => upgradeNode(node, format)),
    ...(lockstep && { schedule: { module: "@graph/formats/rounds", options } }),
  };
}

function upgradeNode(old: OldNode, format: string): PlanNode {
  const { betweenRounds: _between, captions, opener, ...node } = old;
  if (node.calls) {
    const { providerDefaults: _defaults, ...calls } = node.calls;
    node.calls = calls;
  }
  if (captions) node.drawn = drawnFrom(old, captions);
  if (node.drawn && format === "loop-designer")
    node.drawn = node.drawn.map((edge) => (edge.choice === undefined ? { ...edge, isImplied: true } : edge));
  if (opener) {
    const { writes, ...builtIn } = opener;
    Object.assign(node, { builtIn, writes });
  }
  const { child, items } = featuresOf(node);
  if (child) Object.assign(node, { graph: upgradeGraph(child.graph, format) });
  if (items) Object.assign(node, { each: upgradeNode(items.each, format) });
  return node;
}

function drawnFrom(
  { next, choices = [] }: PlanNode,
  captions: NonNullable<OldNode["captions"]>,
): DrawnEdge[] {
  return [{ name: undefined, to: next }, ...choices].flatMap(({ name: choice, to: targets }) =>
    targets.map((to) => {
      const label = captions.find((each) => each.to === to && each.choice === choice)?.text ?? choice;
      return { to, ...(choice !== undefined && { choice }), ...(label !== undefined && { label }) };
    }),
  );
}

/** Whether `fresh` is of the graph that a stored plan was made from, unchanged. Both are in today's form. */
export function isSamePlan(stored: Plan, fresh: Plan): boolean {
  if (stored.version !== 1) return JSON.stringify(stored) === JSON.stringify(fresh);
  const comparable = (plan: Plan): string => {
    const text = JSON.stringify({ ...plan, version: 1 }, (key, value) =>
      key === "isNamedByFile" || key === "isMaxTokensDefault" ? undefined : value,
    );
    // An upgrade puts keys in another order, and elsewhere their order can change a prompt.
    return plan.format === undefined ? text : canonicalJson(JSON.parse(text));
  };
  return comparable(stored) === comparable(fresh);
}
