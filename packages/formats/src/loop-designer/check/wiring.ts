import { didYouMean } from "@graph/spec/errors";
import { isObject, type Json } from "@graph/spec/json";
import type { LoopNode } from "../graph.ts";
import { cardOf, needsOf } from "../primitives.ts";
import { at, type Findings, type Location } from "./findings.ts";

const MOST_NAMED = 8;

export function listOf(nodes: readonly { id: string }[]): string {
  const named = nodes.slice(0, MOST_NAMED).map(({ id }) => `'${id}'`);
  return named.join(", ") + (nodes.length > MOST_NAMED ? ` and ${nodes.length - MOST_NAMED} more` : "");
}

/** Adds each edge to its nodes. A node that could not be read is undefined in `byId`. */
export function readEdges(
  edges: readonly Json[],
  byId: ReadonlyMap<string, LoopNode | undefined>,
  graph: Location,
  found: Findings,
): void {
  for (const [index, edge] of edges.entries()) {
    const location = { path: [...graph.path, "edges", index], label: `${graph.label}.edges[${index}]` };
    if (!isObject(edge)) {
      found.mismatch(location, "an object with 'from' and 'to'", edge);
      continue;
    }
    const [from, to] = ["from", "to"].map((key) => {
      const id = edge[key];
      if (typeof id !== "string") return found.mismatch(at(location, key), "the id of a node", id);
      if (byId.has(id)) return byId.get(id);
      // Each suggestion looks at every node.
      const hint = found.errors < 100 ? didYouMean(id, byId.keys()) : "";
      return found.error(at(location, key), "unknown-node", `there is no node '${id}'.${hint}`);
    });
    const type = edge.type ?? "data";
    if (type !== "data" && type !== "control")
      found.mismatch(at(location, "type"), `"data" or "control"`, type);
    else if (!from || !to) continue;
    else if (from === to) found.error(location, "invalid-edge", `'${from.id}' cannot lead to itself`);
    else if (type === "data") addData(from, to, location, found);
    else addControl(from, to, edge.max_passes ?? undefined, location, found);
  }
}

function addData(from: LoopNode, to: LoopNode, location: Location, found: Findings): void {
  const { provides } = cardOf(from.primitive);
  const { accepts } = cardOf(to.primitive);
  if (!provides.some((port) => accepts.includes(port))) {
    const gives = `'${from.id}' (${from.primitive}) provides ${provides.join(", ")}`;
    found.error(
      location,
      "type-mismatch",
      `${gives}, and '${to.id}' (${to.primitive}) accepts only ${accepts.join(", ")}`,
    );
  }
  from.targets.push(to);
  to.sources.push(from);
}

function addControl(
  from: LoopNode,
  to: LoopNode,
  passes: Json | undefined,
  location: Location,
  found: Findings,
): void {
  if (from.primitive !== "critic" && from.primitive !== "gate") {
    const message = `a control edge leaves a critic or a gate, and '${from.id}' is '${from.primitive}'`;
    found.error(at(location, "from"), "invalid-edge", message);
  }
  if (passes === undefined)
    found.error(
      location,
      "unbounded-loop",
      "a control edge needs 'max_passes', the most times that it may fire",
    );
  const maxPasses = found.integer(at(location, "max_passes"), passes, 1) ?? 1;
  from.controls.push({ path: location.path, to, maxPasses });
}

/** Checks the shape of the data edges, and gives each node its position. */
export function walkOrder(
  nodes: readonly LoopNode[],
  locationOf: (id: string) => Location,
  graph: Location,
  found: Findings,
): LoopNode[] {
  const entries = nodes.filter(({ sources }) => sources.length === 0);
  const [entry, another] = entries;
  if (!entry || another) {
    const problem = another ? `${listOf(entries)} have none` : "every node has one";
    const location = another ? { ...graph, path: another.path } : at(graph, "edges");
    found.error(
      location,
      "invalid-entry",
      `exactly one node must have no incoming data edge, and ${problem}`,
    );
    return [];
  }
  const [needed] = needsOf(entry.primitive);
  if (needed) {
    const message = `the entry has only the goal, and '${entry.primitive}' needs ${needed.join(" or ")}; put a node that provides it first`;
    found.error(locationOf(entry.id), "invalid-entry", message);
  }

  const reached = new Set([entry]);
  for (const { targets } of reached) for (const target of targets) reached.add(target);
  for (const { id } of nodes.filter((node) => !reached.has(node)))
    found.error(locationOf(id), "unreachable-node", `no data edges lead here from the entry '${entry.id}'`);
  if (reached.size < nodes.length) return [];

  const order = smallestFirst(entry);
  const held = nodes.filter(({ position }) => position < 0);
  if (held[0]) {
    const cycle = cycleAbove(held[0]);
    const message = `the data edges of ${listOf(cycle)} form a cycle; only a control edge may lead back`;
    found.error({ ...graph, path: (cycle[0] as LoopNode).path }, "unbounded-loop", message);
  }
  return order;
}

/** A topological order that always takes the ready node with the smallest id. */
function smallestFirst(entry: LoopNode): LoopNode[] {
  const order: LoopNode[] = [];
  const heard = new Map<LoopNode, number>();
  const descending = [entry];
  for (let node = descending.pop(); node; node = descending.pop()) {
    node.position = order.push(node) - 1;
    for (const target of node.targets) {
      heard.set(target, (heard.get(target) ?? 0) + 1);
      if (heard.get(target) !== target.sources.length) continue;
      let [low, high] = [0, descending.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if ((descending[middle] as LoopNode).id > target.id) low = middle + 1;
        else high = middle;
      }
      descending.splice(low, 0, target);
    }
  }
  return order;
}

/** Every node that has no position waits for another such node. */
function cycleAbove(start: LoopNode): LoopNode[] {
  const seen = new Set<LoopNode>();
  let node = start;
  while (!seen.has(node)) {
    seen.add(node);
    node = node.sources.find(({ position }) => position < 0) as LoopNode;
  }
  const trail = [...seen];
  return trail.slice(trail.indexOf(node)).reverse();
}
