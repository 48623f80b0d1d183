import { featuresOf, type NodeFeatures } from "../plan/node-features.ts";
import { failureTargets } from "../plan/plan.ts";
import type { GraphDraft, NodeDraft } from "./draft.ts";

interface Routes {
  /** The nodes that can get its result. */
  onSuccess: ReadonlySet<string>;
  /** The nodes that can get its error. */
  onFailure: ReadonlySet<string>;
}

const known = new WeakMap<NodeDraft, Routes>();

export function routesOf(draft: NodeDraft): Routes {
  const { wiring } = draft;
  const routes = known.get(draft) ?? {
    onSuccess: new Set([...(wiring?.next ?? []), ...(wiring?.choices ?? []).flatMap(({ to }) => to)]),
    onFailure: new Set(wiring && failureTargets(wiring)),
  };
  known.set(draft, routes);
  return routes;
}

/** The node whose messages this one sees: itself, or the outermost map that it is the `each` of. */
export function wiredNode(draft: NodeDraft): NodeDraft {
  return draft.parent ? wiredNode(draft.parent) : draft;
}

/** The nodes whose results can be `previous` in these: their senders, and the senders of any that may be passed over. */
export function sourcesOfPrevious(receivers: Iterable<NodeDraft>): Set<NodeDraft> {
  const sources = new Set<NodeDraft>();
  const pending = new Set(receivers);
  for (const { id, graph } of pending) {
    for (const sender of graph.wiring?.senders(id).flatMap((from) => graph.nodes.get(from) ?? []) ?? []) {
      if (sender.id === id || !routesOf(sender).onSuccess.has(id)) continue;
      sources.add(sender);
      if (sender.wiring?.when !== undefined) pending.add(sender);
    }
  }
  return sources;
}

/** The nodes whose result can be the graph's output. */
export function finalNodes(graph: GraphDraft): NodeDraft[] {
  const drafts = [...graph.nodes.values()];
  const endOf = ({ node }: NodeDraft): NodeFeatures["end"] => node && featuresOf(node).end;
  const outputs = drafts.filter(endOf);
  if (outputs.length > 0) return outputs.filter((draft) => endOf(draft)?.fail === undefined);

  // Without an output node, the output is the result of the last node in the file that ran. So a node that is always
  // followed by a later one cannot give it.
  const later = new Set<string>();
  return drafts
    .toReversed()
    .filter(({ id, wiring }) => {
      const branches = wiring?.choices?.map(({ to }) => to) ?? [wiring?.next ?? []];
      const isFollowed = branches.every((targets) => targets.some((target) => later.has(target)));
      if (wiring && wiring.when === undefined && failureTargets(wiring).length === 0) later.add(id);
      return !isFollowed;
    })
    .reverse();
}
