import { findLoops, Wiring } from "@graph/spec/internal";
import type { JsonObject } from "@graph/spec/json";
import { type Choice, type CodeNode, type DrawnEdge, PLAN_VERSION, type Plan } from "@graph/spec/plan";
import { inRounds } from "../rounds/options.ts";
import {
  asksModel,
  FORMAT_NAME,
  type LooperEdge,
  type LooperGraph,
  type LooperNode,
  type NodeConfig,
} from "./graph.ts";
import { answerSchema } from "./schema.ts";

const MOST_PASSES = 20;

export function lower(graph: LooperGraph): Plan {
  const { name, description, vars, limits } = graph;
  const byId = new Map(graph.nodes.map((node) => [node.id, node]));
  const start = graph.nodes.flatMap(({ id, type }) => (type === "input" ? id : []));
  const most = mostVisits(byId, start, limits.maxSteps);
  const nodes = graph.nodes.map((node) => ({ ...lowerNode(node, byId), mostVisits: most.get(node.id) }));
  const plan: Plan = {
    version: PLAN_VERSION,
    format: FORMAT_NAME,
    name,
    description,
    dir: ".",
    input: {
      type: "object",
      properties: { task: { type: "string" } },
      required: ["task"],
      additionalProperties: false,
    },
    vars,
    // A log, since two nodes of one round may append to one key, and the state at the start is in `memory`.
    state: graph.nodes.some(({ writes }) => writes)
      ? [{ name: "writes", schema: { type: "array" }, reduce: "append", scope: "run" }]
      : [],
    models: {},
    tools: {},
    start,
    nodes,
    loops: findLoops(new Wiring(nodes, start)) ?? [],
    schedule: inRounds({ endsAtOutput: true, refusesConflicts: false, finishesRound: true }),
    limits: {
      maxSteps: limits.maxSteps,
      maxSeconds: Number.isFinite(limits.maxSeconds) ? limits.maxSeconds : undefined,
      maxParallel: limits.maxParallel,
    },
  };
  return JSON.parse(JSON.stringify(plan));
}

export function routesOf({ outgoing }: LooperNode): { next: string[]; choices?: Choice[] } {
  const targets = new Map<string | undefined, string[]>();
  for (const { to, when } of outgoing) if (!targets.get(when)?.push(to)) targets.set(when, [to]);
  const choices = [...targets].flatMap(([name, to]) => (name === undefined ? [] : { name, to }));
  return { next: targets.get(undefined) ?? [], ...(choices.length > 0 && { choices }) };
}

/** The plan's edges, in its order, with the file's labels. */
function drawnEdges(node: LooperNode): DrawnEdge[] {
  const { next, choices = [] } = routesOf(node);
  return [{ name: undefined, to: next }, ...choices].flatMap(({ name: choice, to: targets }) =>
    targets.map((to) => {
      const labelled = node.outgoing.find((edge) => edge.to === to && edge.when === choice && edge.label);
      return { to, choice, label: labelled?.label ?? choice };
    }),
  );
}

export const headingOf = ({ id, title }: LooperNode): string => title ?? id.replaceAll("_", " ");

export const modelOf = ({ model = "claude-opus-5" }: LooperNode): string =>
  model.includes("/") ? model : `anthropic/${model}`;

/** Anthropic refuses its highest efforts without thinking. */
export function effortOf({ effort, thinking }: LooperNode): string | undefined {
  return thinking === false && (effort === "xhigh" || effort === "max") ? "high" : effort;
}

function lowerNode(node: LooperNode, byId: Map<string, LooperNode>): CodeNode {
  const {
    title,
    join,
    model: _model,
    maxTokens,
    effort: _effort,
    thinking,
    place: _place,
    ...settings
  } = node;
  const { id, type, mode, maxVisits, maxInputChars, incoming, outgoing } = node;
  const config: NodeConfig = {
    ...settings,
    schema: answerSchema(node),
    incoming: incoming.map(({ from, when }) => ({
      from,
      when,
      heading: headingOf(byId.get(from) as LooperNode),
    })),
    outgoing: outgoing.map(({ to, when }) => ({ to, when })),
  };
  const actsAs = mode === "resident" ? mode : (type as "input" | "agent" | "gate" | "transform" | "output");
  return {
    id,
    type: "code",
    title,
    builtIn: { handler: "node", config: config as JsonObject, actsAs },
    with: {},
    writes: node.writes ? ["writes"] : [],
    ...routesOf(node),
    ...(outgoing.some(({ label }) => label) && { drawn: drawnEdges(node) }),
    ...(incoming.length > 1 && { join: join as "all" | "any" }),
    // A gate's budget only forces its choice, which its handler does.
    ...(type !== "gate" && { maxVisits }),
    ...(asksModel(node) && {
      calls: {
        model: modelOf(node),
        maxTokens: maxTokens ?? 8000,
        ...(maxTokens === undefined && { isMaxTokensDefault: true }),
        maxInputChars,
        effort: effortOf(node),
        thinking,
        repairs: 0,
        tools: [],
        maxTurns: 1,
      },
    }),
  };
}

/** Starts from each node's cap, and lowers it to what its edges can bring. Every pass leaves a true bound. */
export function mostVisits(
  byId: Map<string, LooperNode>,
  start: string[],
  maxSteps: number,
): Map<string, number> {
  const order = new Set(start);
  for (const id of order) for (const { to } of byId.get(id)?.outgoing ?? []) order.add(to);
  const most = new Map<string, number>();
  const capOf = ({ id, type, maxVisits }: LooperNode): number =>
    most.get(id) ??
    Math.max(0, Math.min(maxSteps, type === "gate" ? Infinity : type === "output" ? 1 : maxVisits));
  const carried = ({ from, when }: LooperEdge): number => {
    const sender = byId.get(from) as LooperNode;
    const isDecided = sender.type === "gate" && when !== undefined && when !== sender.onExhausted;
    return Math.min(capOf(sender), isDecided ? Math.max(0, sender.maxVisits) : Infinity);
  };
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    for (const id of order) {
      const node = byId.get(id) as LooperNode;
      const counts = node.type === "input" ? [1] : node.incoming.map(carried);
      const brought = counts.reduce((a, b) => (node.join === "all" ? Math.min(a, b) : a + b));
      most.set(id, Math.min(capOf(node), brought));
    }
  }
  return most;
}
