import { typeOf } from "../nodes/index.ts";
import { shorten } from "../plan/expression.ts";
import { featuresOf } from "../plan/node-features.ts";
import { failureTargets, type GraphPlan, type Loop, type PlanNode, successors } from "../plan/plan.ts";
import { counted } from "./text.ts";

/** What a box shows: a type of node, a resident agent, or the mark for a start or an end. */
export type Kind = PlanNode["type"] | "resident" | "start" | "end";

export interface Box {
  /** Generated, since a node's own id may be a keyword of Mermaid's. */
  id: string;
  kind: Kind;
  title: string;
  notes: string[];
  /** The nodes inside a map or a child graph, each under the name that it has in a node's path. */
  inside?: Chart;
  /** In a map, the one box that stands for all of its items. */
  each?: Box;
}

export interface Link {
  from: Box;
  to: Box;
  /** How `from` is left. A `layout` link is invisible, and only makes Mermaid place `to` after `from`. */
  exit: Exit;
  isBack: boolean;
  /** The choice is also taken once the node has had this many visits. */
  forcedAfter?: number;
  /** Shown in place of the name of its exit. */
  label?: string;
  /** It stands for no edge of the plan, so only the visits at its ends tell whether it was taken. */
  isImplied?: boolean;
}

export type Exit = `choice:${string}` | "next" | "failure" | "layout";

export interface Chart {
  start?: Box;
  nodes: Map<string, Box>;
  ends: Box[];
  links: Link[];
}

type NewBox = (kind: Kind, title: string, notes?: string[]) => Box;

/** What there is to draw of a plan. */
export function chartOf(plan: GraphPlan): Chart {
  let boxes = 0;
  return graphChart(plan, (kind, title, notes = []) => ({ id: `n${boxes++}`, kind, title, notes }));
}

function graphChart(graph: GraphPlan, newBox: NewBox): Chart {
  // A format's own input nodes already show where a run begins.
  const start = graph.nodes.some(isInput) ? undefined : newBox("start", "start");
  const nodes = new Map(graph.nodes.map((node) => [node.id, boxOf(node, node.id, newBox)]));
  const ends: Box[] = [];
  const isBack = backEdgeTest(graph.loops);
  const boxes = (ids: string[]): [string, Box][] => ids.map((id) => [id, nodes.get(id) as Box]);
  const links = boxes(graph.start).flatMap(([, to]): Link[] =>
    start ? [{ from: start, to, exit: "next", isBack: false }] : [],
  );

  for (const node of graph.nodes) {
    const from = nodes.get(node.id) as Box;
    if (node.drawn) {
      for (const { to, label = "", choice, isImplied, isBack: isMarkedBack } of node.drawn) {
        const exit: Exit = choice === undefined ? "next" : `choice:${choice}`;
        const link = { from, to: nodes.get(to) as Box, exit, label, isImplied };
        links.push({ ...link, isBack: isMarkedBack ?? isBack(node.id, to) });
      }
      continue;
    }
    const connect = (ids: string[], exit: Exit, forcedAfter?: number): void => {
      for (const [id, to] of boxes(ids))
        links.push({ from, to, exit, isBack: isBack(node.id, id), forcedAfter });
    };
    connect(node.next, "next");
    for (const { name, to } of node.choices ?? []) {
      const forcedAfter = name === node.onExhausted ? node.maxVisits : undefined;
      connect(to, `choice:${name}`, forcedAfter);
      if (to.length > 0) continue;
      const end = newBox("end", "end");
      ends.push(end);
      links.push({ from, to: end, exit: `choice:${name}`, isBack: false, forcedAfter });
    }
    connect(failureTargets(node), "failure");
  }

  if (graph.finally) {
    const box = boxOf(graph.finally, "finally", newBox);
    box.notes.unshift("always runs last");
    const from = nodes.get(farthest(graph)) ?? start;
    if (from) links.push({ from, to: box, exit: "layout", isBack: false });
    nodes.set(graph.finally.id, box);
  }
  return { start, nodes, ends, links };
}

/** The node that is the most steps from the start. */
function farthest({ start, nodes }: GraphPlan): string {
  const following = new Map(nodes.map((node) => [node.id, successors(node)]));
  const reached = new Set(start);
  for (const id of reached) for (const next of following.get(id) ?? []) reached.add(next);
  return [...reached].at(-1) ?? "";
}

const isInput = (node: PlanNode): boolean => featuresOf(node).builtIn?.actsAs === "input";

function boxOf(node: PlanNode, name: string, newBox: NewBox): Box {
  const { builtIn, child, items } = featuresOf(node);
  const kind = builtIn?.actsAs ?? (typeOf(node).isResident?.(node) ? "resident" : node.type);
  const box = newBox(kind === "input" ? "start" : kind, node.title?.trim() || name, notesOn(node));
  if (child) box.inside = graphChart(child.graph, newBox);
  if (items) {
    box.each = boxOf(items.each, "each", newBox);
    box.inside = { nodes: new Map([["each", box.each]]), ends: [], links: [] };
  }
  return box;
}

function notesOn(node: PlanNode): string[] {
  const { maxVisits, mostVisits = Infinity, onExhausted, onFailure, pause, join, when, minOk } = node;
  const canReachCap = maxVisits !== undefined && mostVisits >= maxVisits;
  return [
    when !== undefined && `when ${shorten(when.replace(/\s+/g, " "))}`,
    typeOf(node).note?.(node),
    minOk !== undefined && `at least ${minOk} must succeed`,
    canReachCap && onExhausted === undefined && `up to ${counted(maxVisits, "visit")}`,
    join && (join === "all" || !node.drawn) && `joins ${join}`,
    pause && `pauses ${pause}`,
    node.public !== undefined && (node.public ? "public" : "not public"),
    onFailure === "skip" && "skipped on failure",
  ].filter((note) => typeof note === "string");
}

/** A back edge leads to a loop's head from that loop, or from one inside it. */
function backEdgeTest(loops: readonly Loop[]): (from: string, to: string) => boolean {
  const innermost = new Map(loops.flatMap((loop) => loop.nodes.map((id) => [id, loop] as const)));
  return (from, to) => {
    let loop = innermost.get(from);
    while (loop && loop.head !== to) loop = loop.parent === undefined ? undefined : loops[loop.parent];
    return loop !== undefined;
  };
}
