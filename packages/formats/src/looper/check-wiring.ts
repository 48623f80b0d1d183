import { didYouMean } from "@graph/spec/errors";
import type { LooperGraph, LooperNode } from "./graph.ts";

/** The rules that span nodes and edges. */
export function checkWiring(graph: LooperGraph): void {
  const { nodes, edges, place } = graph;
  // What a node or an edge that could not be read would have connected is unknown.
  if (nodes.some(({ id }) => id === "") || place.at("edges").damaged) return;

  const byId = new Map<string, LooperNode>();
  for (const node of nodes) {
    if (byId.has(node.id))
      node.place.at("id").error("duplicate-id", `Another node has the id "${node.id}". Rename one.`);
    else byId.set(node.id, node);
  }
  let isWhole = true;
  for (const edge of edges) {
    for (const end of ["from", "to"] as const) {
      if (byId.has(edge[end])) continue;
      edge.ends[end].error(
        "unknown-node",
        `There is no node "${edge[end]}".${didYouMean(edge[end], byId.keys())}`,
      );
      isWhole = false;
    }
  }
  for (const type of ["input", "output"]) {
    if (nodes.some((node) => node.type === type)) continue;
    place.at("nodes").error(`no-${type}`, `The graph needs a node with "type: ${type}".`, { key: true });
    isWhole = false;
  }
  for (const node of byId.values()) checkEdges(node);
  if (isWhole) checkConnected(byId);
}

function checkEdges({ id, type, choices, incoming, outgoing, place }: LooperNode): void {
  for (const { ends } of type === "input" ? incoming : [])
    ends.to.error("invalid-edge", `"${id}" is an input, so no edge may lead to it.`);
  for (const { ends } of type === "output" ? outgoing : [])
    ends.from.error("invalid-edge", `"${id}" is an output, so no edge may leave it.`);
  if (type !== "gate" || choices.length === 0) return;

  const wired = new Set(outgoing.map(({ when }) => when));
  for (const [index, choice] of choices.entries()) {
    if (!wired.has(choice))
      place
        .at("choices", index)
        .error("unwired-choice", `No edge from "${id}" has "when: ${choice}". Add one.`);
  }
  for (const { when, place: at } of outgoing) {
    if (when !== undefined && !choices.includes(when))
      at.at("when").error("unknown-choice", `"${id}" has no choice "${when}".${didYouMean(when, choices)}`);
  }
}

function checkConnected(byId: Map<string, LooperNode>): void {
  const spread = (type: string, neighbours: (node: LooperNode) => string[]): Set<LooperNode> => {
    const reached = new Set([...byId.values()].filter((node) => node.type === type));
    for (const node of reached) for (const id of neighbours(node)) reached.add(byId.get(id) as LooperNode);
    return reached;
  };
  const fed = spread("input", ({ outgoing }) => outgoing.map(({ to }) => to));
  const heard = spread("output", ({ incoming }) => incoming.map(({ from }) => from));
  for (const node of byId.values()) {
    const at = node.place.at("id");
    if (!fed.has(node))
      at.error("unreachable", `No path leads from an input to "${node.id}". Add an edge, or remove it.`);
    if (!heard.has(node))
      at.error("dead-end", `No path leads from "${node.id}" to an output. Add an edge, or remove it.`);
  }
}
