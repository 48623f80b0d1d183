import type { JsonObject, Plan } from "@graph/spec";
import { findLoops, Wiring as Links } from "@graph/spec/internal";
import { type GraphNode, type GraphPlan, type NodeBase, PLAN_VERSION, type PlanNode } from "@graph/spec/plan";
import { dirname } from "pathe";
import { inRounds } from "../../rounds/options.ts";
import { type Agent, type Node, START } from "../model.ts";
import { FORMAT_NAME } from "../wording.ts";
import { inputOf, lowerState, storeOf } from "./state.ts";
import { lowerTools } from "./tools.ts";
import { type Exits, type FanOut, Wiring } from "./wiring.ts";
import { NO_DECISIONS, nodeWork, routeWork, type Work } from "./work.ts";

/** LangGraph's own limit. */
const MAX_ROUNDS = 10_000;
export const MAX_ITEMS = 100_000;

/** No node of a file has a colon in its name. */
const routerId = (name: string): string => `${name}:route`;
const member = (name: string): string => `[${JSON.stringify(name)}]`;

export function lower(agent: Agent): Plan {
  const plan: Plan = {
    version: PLAN_VERSION,
    format: FORMAT_NAME,
    ...lowerAgent(agent, true),
    limits: { maxParallel: 8 },
  };
  // Through JSON, so that a fresh plan and one read from a store are the same.
  const copy: Plan = JSON.parse(JSON.stringify(plan));
  // A program may read `store` here. It is not enumerable, since it must be neither hashed nor kept with a run.
  return Object.defineProperty(copy, "store", { value: storeOf(agent) });
}

export function settingsOf(agent: Agent): JsonObject {
  return JSON.parse(JSON.stringify({ stream: agent.streamMode, store: storeOf(agent) }));
}

function lowerAgent(agent: Agent, isRoot: boolean): GraphPlan {
  const wiring = new Wiring(agent);
  const fanOuts = [...wiring.maps.keys()];
  const ordinary: PlanNode[] = [];
  const maps: PlanNode[] = [];
  const routers: PlanNode[] = [];
  const addRouter = (name: string, exits: Exits, pause?: "before"): string[] => {
    routers.push({
      id: routerId(name),
      ...waysOut(exits),
      ...routeWork(agent, exits),
      pause,
    });
    return [routerId(name)];
  };

  // The writes of a round apply in the order of the nodes' names, and those of workers last.
  for (const node of agent.nodes.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const { name, description, interruptBefore, interruptAfter } = node;
    const exits = wiring.exits(name);
    const feeding = fanOuts.filter(({ target }) => target === name);
    const pausesTwice = interruptBefore && interruptAfter;
    // Its routers get a node of their own if it has no handler for them, or a person may first change the state.
    const routesLater =
      pausesTwice ||
      (exits.branches.length > 0 && (node.kind === "child" || feeding.length > 0 || interruptAfter));
    const base = {
      description,
      pause: interruptBefore ? "before" : interruptAfter ? "after" : undefined,
      ...(routesLater
        ? { next: addRouter(name, exits, pausesTwice ? "before" : undefined) }
        : waysOut(exits)),
    } as const;

    for (const edge of feeding) {
      const each = { id: name, next: [], ...workOf(agent, node, NO_DECISIONS, edge.key) };
      const id = wiring.maps.get(edge) as string;
      maps.push({
        id,
        ...base,
        type: "map",
        over: itemsOf(edge, agent),
        each,
        maxItems: MAX_ITEMS,
        settle: false,
      });
    }
    if (!feeding.some((edge) => wiring.maps.get(edge) === name))
      ordinary.push({ id: name, ...base, ...workOf(agent, node, routesLater ? NO_DECISIONS : exits) });
  }

  const entry = wiring.exits(START);
  const start = entry.branches.length > 0 || entry.next.length === 0 ? addRouter(START, entry) : entry.next;
  const nodes = [...ordinary, ...maps, ...routers];
  return {
    name: agent.name,
    description: agent.description,
    dir: dirname(agent.file),
    input: inputOf(agent),
    vars: {},
    state: lowerState(agent, isRoot),
    models: {},
    tools: lowerTools(agent),
    start,
    nodes,
    loops: findLoops(new Links(nodes, start)) ?? [],
    schedule: inRounds({
      endsAtOutput: false,
      refusesConflicts: true,
      maxRounds: MAX_ROUNDS,
      stateFromInput: true,
      between: routers.map(({ id }) => id),
    }),
    // A child's result is journalled, and what it changed is there already.
    returns: isRoot ? "{{ state }}" : null,
  };
}

function waysOut({ next, choices }: Exits): Pick<NodeBase, "next" | "choices"> {
  return choices.length > 0 ? { next, choices } : { next };
}

function workOf(
  agent: Agent,
  node: Node,
  decisions: Parameters<typeof nodeWork>[2],
  key?: string,
): Work | Omit<GraphNode, "id" | "next"> {
  if (node.kind !== "child") return nodeWork(agent, node, decisions, key);
  return {
    type: "graph",
    graph: lowerAgent(node.agent, false),
    with: key === undefined ? {} : { [key]: "{{ item }}" },
    share: node.commonFields.filter((name) => name !== key),
  };
}

/** A list that is not a state field is only in the result of the node that gave it. */
function itemsOf({ field }: FanOut, { state }: Agent): string {
  const isDeclared = state.fields.some(({ name }) => name === field);
  return `{{ ${isDeclared ? "state" : "previous"}${member(field)} }}`;
}
