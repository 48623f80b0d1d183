import type { Flow, Step } from "../analysis/flow.ts";
import { findConcurrent } from "../analysis/overlap.ts";
import type { Wiring } from "../loops.ts";
import { featuresOf } from "../plan/node-features.ts";
import { failureTargets } from "../plan/plan.ts";
import type { GraphDraft, NodeDraft } from "./draft.ts";
import type { Place } from "./place.ts";

interface DeadEnd {
  draft: NodeDraft;
  place: Place;
  subject: string;
}

function closure(ids: readonly string[], step: (id: string) => readonly string[]): Set<string> {
  const found = new Set(ids);
  for (const id of found) for (const next of step(id)) found.add(next);
  return found;
}

const isGuard = ({ node }: NodeDraft): boolean =>
  node?.when !== undefined && featuresOf(node).end?.fail !== undefined;

/** Of several output nodes with conditions, one may always hold. */
function warnOfSoleCondition(graph: GraphDraft): void {
  const outputs = [...graph.nodes.values()].filter(({ node }) => node && featuresOf(node).end);
  const [only, another] = outputs;
  if (only?.node?.when === undefined || another) return;
  const message = `If this does not hold, no output node runs, and the run fails. Add an output node for that case.`;
  only.at("when").warning("no-output", message, { key: true });
}

/**
 * Warns of a choice, a failure or a success after which no output node can run, so that the run must fail. The graph is
 * still valid, since it works as long as that way is not taken.
 */
export function checkEnds(graph: GraphDraft, flowOf: () => Flow): void {
  const wiring = graph.wiring as Wiring;
  const drafts = [...graph.nodes.values()];
  const outputs = drafts.filter(({ node }) => node && featuresOf(node).end).map(({ id }) => id);
  warnOfSoleCondition(graph);
  const leadsOut = closure(outputs, (id) => wiring.senders(id));
  // An output with `fail` that lets the run go on was passed over.
  const giving = outputs.filter((id) => !isGuard(graph.nodes.get(id) as NodeDraft));
  const followsOutput = closure(giving, (id) => wiring.targets(id));
  const isDead = (to: readonly string[]): boolean => !to.some((id) => leadsOut.has(id));

  const deadEnds = drafts
    .filter(({ id }) => leadsOut.has(id) && !followsOutput.has(id))
    .flatMap((draft): DeadEnd[] => {
      const { id, wiring: node, at } = draft;
      const found = (node?.choices ?? [])
        .filter(({ to }) => isDead(to))
        .map(({ name }) => ({ draft, place: at("next").at(name), subject: `"${id}" chooses "${name}"` }));
      const routed = node ? failureTargets(node) : [];
      if (routed.length === 0) return found;
      if (isDead(routed)) return [...found, { draft, place: at("on_failure"), subject: `"${id}" fails` }];
      const needsFailure = node && !node.choices && isDead(node.next);
      return needsFailure ? [{ draft, place: at("on_failure"), subject: `"${id}" succeeds` }] : found;
    });
  if (deadEnds.length === 0) return;

  const flow = flowOf();
  const stepOf = (id: string): Step => flow.nodes.get(id) as Step;
  const stepsAround = (step: Step | undefined): Step[] =>
    step ? [step, ...stepsAround(step.level.owner)] : [];
  const accompanied = findConcurrent(
    new Set(deadEnds.map(({ draft }) => stepOf(draft.id))),
    [...leadsOut].map(stepOf),
  );
  const forks = [
    graph.plan.start,
    ...drafts.flatMap(({ wiring: node }) =>
      node ? [node.next, failureTargets(node), ...(node.choices ?? []).map(({ to }) => to)] : [],
    ),
  ].filter((to) => to.length > 1);

  /** Whether another branch, or another visit of the node, may still give the output. */
  function mayBeSaved(id: string): boolean {
    const steps = stepsAround(stepOf(id));
    if (accompanied.has(stepOf(id)) || steps.some(({ repeats, level }) => repeats || level.passesOverlap))
      return true;
    const [isAlone, isInLoop] = [steps.every(({ runsAlone }) => runsAlone), steps.length > 1];
    if (isAlone && !isInLoop) return false;
    // A branch that has ended may have left a message at a join that comes later, or outside the loop.
    const before = closure([id], (each) => wiring.senders(each));
    const bypasses =
      isInLoop && !isAlone
        ? leadsOut
        : closure(outputs, (each) => wiring.senders(each).filter((from) => from !== id));
    return forks.some((to) => {
      const [one, another] = to.filter((each) => before.has(each));
      return (
        one !== undefined && to.some((each) => bypasses.has(each) && (each !== one || another !== undefined))
      );
    });
  }
  for (const { draft, place, subject } of deadEnds) {
    if (mayBeSaved(draft.id)) continue;
    const message = `If ${subject}, no output node can run, and the run fails. Lead that way to an output node, which may have "fail".`;
    place.warning("no-output", message, { key: true });
  }
}
