import { readsOf } from "../lint/reads.ts";
import { typeOf } from "../nodes/index.ts";
import { featuresOf } from "../plan/node-features.ts";
import { writesOfTool } from "../plan/tool-writes.ts";
import { allNodes, type GraphDraft, type NodeDraft } from "./draft.ts";
import type { Spot } from "./place.ts";

/**
 * For each state field or node id: the nodes that access it, each with the first place where it does. An access
 * inside a map or a child counts as that of the node around it.
 */
export type AccessesByName = Map<string, Map<NodeDraft, Spot>>;

export interface Accesses {
  writes: AccessesByName;
  stateReads: AccessesByName;
  resultReads: AccessesByName;
}

/** Stands for `state` or `results` read as a whole. */
export const EVERYTHING = "*";

const known = new WeakMap<GraphDraft, Accesses>();

function addAccess(byName: AccessesByName, name: string, inner: NodeDraft, spot: Spot): void {
  let node = inner;
  while (node.parent) node = node.parent;
  const spots = byName.get(name) ?? new Map<NodeDraft, Spot>();
  if (!spots.has(node)) byName.set(name, spots.set(node, spot));
}

export function accessesOf(graph: GraphDraft): Accesses {
  const accesses = known.get(graph) ?? gather(graph);
  known.set(graph, accesses);
  return accesses;
}

function gather(graph: GraphDraft): Accesses {
  const accesses: Accesses = { writes: new Map(), stateReads: new Map(), resultReads: new Map() };
  const { writes, stateReads, resultReads } = accesses;
  for (const draft of allNodes(graph)) {
    for (const [field, spot] of writesOf(draft)) addAccess(writes, field, draft, spot);
    for (const [field, spot] of readsWithoutExpression(draft)) addAccess(stateReads, field, draft, spot);
  }
  for (const { path, use, written } of readsOf(graph).paths) {
    const [root, member = EVERYTHING] = path;
    if (!use.node || (root !== "state" && root !== "results" && root !== "errors")) continue;
    const spot = { place: use.place, focus: { words: [written, `${root}.${member}`] } };
    addAccess(root === "state" ? stateReads : resultReads, String(member), use.node, spot);
  }
  return accesses;
}

/** The state fields that a node writes itself, or through its items or its child. */
export function writesOf(draft: NodeDraft): [field: string, Spot][] {
  const { node, at, each } = draft;
  const writes = Object.keys(node?.set ?? {}).map((field): [string, Spot] => [
    field,
    { place: at("set").at(field), focus: { key: true } },
  ]);
  const own = node && typeOf(node).stateWrites?.(node, draft);
  return [
    ...writes,
    ...(own ?? []),
    ...throughTools(draft),
    ...(each ? writesOf(each) : []),
    ...ofChild(draft, "writes"),
  ];
}

function throughTools({ node, graph, at }: NodeDraft): [field: string, Spot][] {
  if (!node) return [];
  const { tools = [], toolCall } = featuresOf(node);
  return tools.flatMap((name) =>
    writesOfTool(graph.plan, name).map((field): [string, Spot] => [
      field,
      { place: at(toolCall ? "tool" : "tools"), focus: { words: [name] } },
    ]),
  );
}

function readsWithoutExpression(draft: NodeDraft): [field: string, Spot][] {
  const { node } = draft;
  return [...((node && typeOf(node).stateReads?.(node, draft)) ?? []), ...ofChild(draft, "stateReads")];
}

function ofChild({ node, child }: NodeDraft, kind: "writes" | "stateReads"): [field: string, Spot][] {
  if (!child || !node) return [];
  const byName = accessesOf(child)[kind];
  return (featuresOf(node).child?.share ?? []).flatMap((field): [string, Spot][] => {
    const [spot] = (byName.get(field) ?? byName.get(EVERYTHING))?.values() ?? [];
    return spot ? [[field, spot]] : [];
  });
}
