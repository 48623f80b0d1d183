import { findLoops, findUnboundedLoops, findUnreachable, Wiring } from "../loops.ts";
import type { GraphDraft, NodeDraft } from "./draft.ts";

const MOST_NAMED = 8;

export function checkWiring(graph: GraphDraft): void {
  const drafts = [...graph.nodes.values()];
  const wiring = new Wiring(
    drafts.flatMap((draft) => draft.wiring ?? []),
    graph.plan.start,
  );
  const draftOf = (id: string): NodeDraft => graph.nodes.get(id) as NodeDraft;
  graph.wiring = wiring;
  graph.plan.loops = findLoops(wiring);

  // An unreadable node or key may be the very edge or bound that seems to be missing.
  const isDoubtful = (draft: NodeDraft): boolean =>
    !draft.wiring || (draft.refused === true && wiring.targets(draft.id).length === 0);
  const unreachable = new Set(findUnreachable(wiring));
  if (!drafts.some((draft) => isDoubtful(draft) && !unreachable.has(draft.id))) {
    for (const id of unreachable) {
      const cause = wiring.senders(id).length > 0 ? "Only nodes that cannot run lead to" : "Nothing leads to";
      const message = `${cause} "${id}", so it can never run. Name it in a "next" or in "start", or remove it.`;
      draftOf(id).place.error("unreachable-node", message, { key: true });
    }
  }
  for (const ids of findUnboundedLoops(wiring)) reportUnbounded(ids.map(draftOf));
}

function reportUnbounded(members: NodeDraft[]): void {
  const ids = members.map(({ id }) => id);
  const named =
    ids.length > MOST_NAMED ? `${ids.slice(0, MOST_NAMED).join(", ")} and others` : ids.join(", ");
  const opening = `The loop through ${named} may never end`;

  const bounded = members.find(({ wiring }) => wiring?.onExhausted !== undefined);
  if (bounded) {
    const resetter = members.find(({ wiring }) => wiring?.reset?.includes(bounded.id));
    const message = resetter
      ? `${opening}: "${resetter.id}" resets the count of "${bounded.id}" from inside it. Bound this loop with another node's "on_exhausted".`
      : `${opening}: once "${bounded.id}" is exhausted, "${bounded.wiring?.onExhausted}" or its failure route leads back in. Lead them out of the loop.`;
    (resetter?.at("reset") ?? bounded.at("on_exhausted")).error("unbounded-loop", message);
    return;
  }
  const chooser = members.find(({ wiring }) => wiring?.choices);
  const advice = chooser
    ? `Give "${chooser.id}" an "on_exhausted" choice that leaves the loop.`
    : 'Add a gate with an "on_exhausted" choice that leaves the loop.';
  (chooser ?? members[0])?.place.error("unbounded-loop", `${opening}. ${advice}`, { key: true });
}
