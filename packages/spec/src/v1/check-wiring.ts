import { findLoops, findUnboundedLoops, findUnreachable, MAX_LOOP_DEPTH, Wiring } from "../loops.ts";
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
  const unreachable = new Set(findUnreachable(wiring));
  reportUnreachable(graph, wiring, unreachable);

  const loops = findLoops(wiring);
  if (!loops) {
    const message = `Loops are nested more than ${MAX_LOOP_DEPTH} deep. Move some into a child graph.`;
    graph.place.at("nodes").error("too-large", message, { key: true });
    return;
  }
  graph.plan.loops = loops;
  const unbounded = findUnboundedLoops(wiring);
  for (const members of unbounded.map((ids) => ids.map(draftOf))) {
    if (!members.some((draft) => draft.at("on_exhausted").damaged)) reportUnbounded(members);
  }
  const hasValidWiring = ({ wiring: keys, at }: NodeDraft): boolean =>
    keys !== undefined && !["next", "on_failure", "join"].some((key) => at(key).damaged);
  graph.isWiringValid =
    unbounded.length + unreachable.size === 0 &&
    drafts.length > 0 &&
    !graph.hasUnknownTarget &&
    drafts.every(hasValidWiring);
}

function reportUnreachable(graph: GraphDraft, wiring: Wiring, unreachable: ReadonlySet<string>): void {
  // A node or a key that was dropped as invalid may hold the very edge that seems to be missing.
  const mayHideAnEdge = ({ id, wiring: keys, hasInvalidKey, at }: NodeDraft): boolean =>
    !keys ||
    at("next").damaged ||
    at("on_failure").damaged ||
    (hasInvalidKey === true && wiring.targets(id).length === 0);
  const drafts = [...graph.nodes.values()];
  if (!graph.inline && graph.place.at("start").damaged) return;
  if (drafts.some((draft) => !unreachable.has(draft.id) && mayHideAnEdge(draft))) return;

  for (const { id, place } of drafts.filter((draft) => unreachable.has(draft.id))) {
    const hasSenders = wiring.senders(id).length > 0;
    // After an edge to an unknown node, report only the first node that is cut off, and not all that follow it.
    if (hasSenders && graph.hasUnknownTarget) continue;
    const cause = hasSenders ? "Only nodes that cannot run lead to" : "Nothing leads to";
    const message = `${cause} "${id}", so it can never run. Name it in a "next" or in "start", or remove it.`;
    place.error("unreachable-node", message, { key: true });
  }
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
  const isCapped = members.some(({ wiring }) => wiring?.maxVisits !== undefined);
  const caveat = isCapped ? ' "max_visits" alone only makes a visit fail.' : "";
  (chooser ?? members[0])?.place.error("unbounded-loop", `${opening}.${caveat} ${advice}`, { key: true });
}
