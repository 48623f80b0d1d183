import { costOf, type LoopGraph, type LoopNode, mostVisits } from "../graph.ts";
import { cardOf, DEFAULT_COSTS } from "../primitives.ts";
import { at, type Findings, type Location } from "./findings.ts";
import { locationOf } from "./read.ts";
import { listOf } from "./wiring.ts";

/** Warns where a valid document will not do what it seems to say. */
export function warnOfPitfalls(graph: LoopGraph, found: Findings, isBranch = false): void {
  if (isBranch && graph.budget !== undefined)
    found.warning(
      at(graph, "budget"),
      "unused-budget",
      "this 'budget' does nothing; put it beside the branch's 'graph'",
    );
  else warnOfCeiling(graph, graph.budget, at(graph, "budget"), found);

  let planner: LoopNode | undefined;
  const latest: Partial<Record<"context" | "result", LoopNode>> = {};
  for (const node of graph.nodes) {
    const location = locationOf(graph, node.id);
    warnOfKeys(node, planner, location, found);
    warnOfRead(node, latest, location, found);
    warnOfRouting(node, location, found);
    warnOfControls(node, graph, found);
    for (const { budget, graph: inner } of node.branches) {
      warnOfCeiling(inner, budget, { ...inner, path: [...inner.path.slice(0, -1), "budget"] }, found);
      warnOfPitfalls(inner, found, true);
    }
    if (node.primitive === "plan") planner = node;
    for (const port of cardOf(node.primitive).provides)
      if (port === "context" || port === "result") latest[port] = node;
  }
}

/** Two arms of one route never both run. */
const areRivals = (a: LoopNode, b: LoopNode): boolean => {
  const route = armOf(a);
  return route !== undefined && route === armOf(b);
};

const routeOf = ({ sources }: LoopNode): LoopNode | undefined =>
  sources.find(({ primitive }) => primitive === "route");

const LONGEST_ARM = 100;

/** The route at the top of the unbranched line that leads to the node. */
function armOf(start: LoopNode): LoopNode | undefined {
  let node: LoopNode | undefined = start;
  for (let steps = 0; node && steps < LONGEST_ARM; steps++) {
    if (routeOf(node)) return routeOf(node);
    node = node.sources.length === 1 ? node.sources[0] : undefined;
  }
  return undefined;
}

function warnOfKeys(
  node: LoopNode,
  planner: LoopNode | undefined,
  location: Location,
  found: Findings,
): void {
  const { primitive, config, budget } = node;
  const willFail = (reason: string): void =>
    found.warning(location, "always-fails", `it will fail, since ${reason}`);
  if (primitive === "prompt" && !(typeof config.text === "string" && config.text.trim()))
    willFail("its config has no 'text'");
  if (primitive === "parallel" && node.branches.length === 0)
    willFail("it has no 'branches', which go beside 'config'");
  if (primitive === "route" && config.decider === "llm" && budget === 0 && !config.fallback)
    willFail("a budget of 0 allows no model call and it has no 'fallback'");
  if (budget !== undefined && DEFAULT_COSTS[primitive] === undefined)
    found.warning(
      at(location, "budget"),
      "unused-budget",
      `'${primitive}' spends nothing, so its 'budget' does nothing`,
    );
  if (primitive === "gate" && node.controls.length === 0)
    found.warning(location, "open-gate", "without a control edge, a failed verdict stops nothing here");
  if (
    primitive === "act" &&
    config.task &&
    planner &&
    (node.sources.includes(planner) || !areRivals(node, planner))
  )
    found.warning(
      at(location, "config", "task"),
      "unused-task",
      `'task' is ignored once '${planner.id}' has made a plan`,
    );
}

const READS = { research: "context", parallel: "context", route: "context", critic: "result" } as const;

function warnOfRead(
  node: LoopNode,
  latest: Partial<Record<string, LoopNode>>,
  location: Location,
  found: Findings,
): void {
  const port = READS[node.primitive as keyof typeof READS];
  const writer = latest[port];
  const isWired = node.sources.some(({ primitive }) => cardOf(primitive).provides.includes(port));
  if (!writer || !isWired || node.sources.includes(writer) || areRivals(node, writer)) return;
  const message = `it reads the latest ${port}, which is that of '${writer.id}' and not that of ${listOf(node.sources)}; nodes that are ready together run in the order of their ids`;
  found.warning(location, "unwired-read", message);
}

function warnOfRouting(node: LoopNode, location: Location, found: Findings): void {
  const route = routeOf(node);
  const others = node.sources.filter((source) => source !== route);
  if (!route || others.length === 0) return;
  const message = `it runs only if '${route.id}' chooses it, whatever comes from ${listOf(others)}`;
  found.warning(location, "routed-join", message);
}

function warnOfControls(node: LoopNode, graph: LoopGraph, found: Findings): void {
  for (const [index, { path, to }] of node.controls.entries()) {
    const location = { path, label: `${graph.label}.edges[${path.at(-1)}]` };
    if (index > 0) {
      found.warning(location, "unused-edge", `only the first control edge of '${node.id}' ever fires`);
    } else if (to.position > node.position) {
      const message = `'${to.id}' runs after '${node.id}', so this edge repeats nothing, and passes over any node between them`;
      found.warning(location, "forward-jump", message);
    } else {
      const repeated = graph.nodes.slice(to.position, node.position + 1);
      const following = new Set([to]);
      for (const other of repeated)
        if (other.sources.some((source) => following.has(source))) following.add(other);
      const unrelated = repeated.filter((other) => other !== node && !following.has(other));
      if (unrelated.length > 0)
        found.warning(
          location,
          "wide-jump",
          `it also runs ${listOf(unrelated)} again, since the walk goes back to '${to.id}' and on in order`,
        );
    }
  }
}

function warnOfCeiling(
  graph: LoopGraph,
  ceiling: number | undefined,
  location: Location,
  found: Findings,
): void {
  const most = ceiling === undefined ? 0 : mostUnits(graph);
  if (most > (ceiling ?? 0)) {
    const message = `its nodes can reserve up to ${most} units, and the run fails at the first that goes past ${ceiling}`;
    found.warning(location, "over-budget", message);
  }
}

/** Of the direct arms of a route, only the dearest counts. */
export function mostUnits(graph: LoopGraph): number {
  const visits = mostVisits(graph);
  const dearestArms = new Map<LoopNode, number>();
  let total = 0;
  for (const node of graph.nodes) {
    const inside = node.branches.reduce((sum, branch) => sum + mostUnits(branch.graph), 0);
    const times = visits[node.position] as number;
    const units = (costOf(node) + inside * (1 + node.retries)) * times;
    const route = times === 1 ? routeOf(node) : undefined;
    if (route) dearestArms.set(route, Math.max(dearestArms.get(route) ?? 0, units));
    else total += units;
  }
  return [...dearestArms.values()].reduce((sum, units) => sum + units, total);
}
