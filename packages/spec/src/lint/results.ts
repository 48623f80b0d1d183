import { typeOf } from "../nodes/index.ts";
import { isOutput } from "../plan/node-features.ts";
import { allNodes, type GraphDraft, type NodeDraft } from "../v1/draft.ts";
import { finalNodes, sourcesOfPrevious, wiredNode } from "../v1/routes.ts";
import { type Read, type Reads, toolsOf } from "./reads.ts";

/** `inherited` are the reads of the tools that the graph has from its parents. */
export function reportUnusedResults(graph: GraphDraft, reads: Reads, inherited: readonly Read[]): void {
  const used = usedResults(graph, { ...reads, paths: [...reads.paths, ...inherited] });
  for (const draft of graph.nodes.values()) {
    const { id, node, place } = draft;
    if (!node || used.has(id) || isOutput(node) || affectsRouting(draft) || hasEffects(draft)) continue;
    const path = /^[A-Za-z_]\w*$/.test(id) ? `results.${id}` : `results['${id}']`;
    const follower = graph.nodes.get(node.next[0] ?? "");
    place.warning(
      "unused-result",
      `Nothing reads the result of "${id}", and it has no other effect. Read {{ ${path} }} in a later node, or remove it.`,
      { key: true },
      follower && [
        {
          place: follower.place,
          focus: { key: true },
          message: `"${follower.id}" receives it, and does not read it.`,
        },
      ],
    );
  }
}

function usedResults(graph: GraphDraft, { paths, handlers }: Reads): ReadonlySet<string> {
  const used = new Set(finalNodes(graph).map(({ id }) => id));
  const nodes = allNodes(graph);
  const receivers = new Set(nodes.filter(({ node }) => node && typeOf(node).readsPreviousByDefault?.(node)));
  let toolsReceive = false;
  for (const { path, use } of paths) {
    const [root, member] = path;
    if (root === "results" && member === undefined) return graph.ids;
    if (root === "previous" || (root === "received" && member === undefined)) {
      if (use.node) receivers.add(use.node);
      else toolsReceive = true;
    } else if (["results", "received", "errors"].includes(root) && String(member) !== use.node?.id) {
      used.add(String(member));
    }
  }
  if (toolsReceive) for (const draft of nodes) if (toolsOf(draft.node).length > 0) receivers.add(draft);

  const sendersOf = (id: string): readonly string[] => graph.wiring?.senders(id) ?? [];
  for (const { id } of sourcesOfPrevious([...receivers].map(wiredNode))) used.add(id);

  // A handler can read the result of any node that runs before it.
  if (handlers.some((draft) => wiredNode(draft).role === "finally")) return graph.ids;
  const earlier = new Set(handlers.map(({ id }) => id));
  for (const id of earlier) for (const sender of sendersOf(id)) earlier.add(sender);
  return new Set([...used, ...earlier]);
}

/** Whether it decides which nodes run, or when. */
function affectsRouting({ node, graph }: NodeDraft): boolean {
  if (!node) return false;
  if (node.choices || node.reset || node.maxVisits !== undefined || typeof node.onFailure === "object")
    return true;
  if (node.minOk !== undefined) return true;
  const forksOrJoins = node.next.length > 1 || (graph.wiring?.senders(node.id).length ?? 0) > 1;
  return forksOrJoins && (typeOf(node).isPassThrough?.(node) ?? false);
}

function hasEffects(draft: NodeDraft): boolean {
  const { node, each, child } = draft;
  if (!node || node.set || node.remember || node.pause || node.delay || toolsOf(node).length > 0) return true;
  const inside = child ? allNodes(child).filter((inner) => !inner.parent) : each ? [each] : [];
  return typeOf(node).hasEffects(node) || inside.some(hasEffects);
}
