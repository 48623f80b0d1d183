import { type Amounts, larger, minus, NOTHING, plus, smaller, times } from "./amounts.ts";
import type { Counts } from "./counts.ts";
import { commonPostDominator, type Edge, type Level, type Step } from "./flow.ts";

/** The most that one visit of each node adds: when it does its work, and when it is past `max_visits`. */
export type Weights = ReadonlyMap<Step, { working: Amounts; exhausted: Amounts }>;

/**
 * The most that one call of a graph, or all passes of a loop, can add up to. Of branches that exclude each other,
 * only the largest counts.
 */
export function worstCase(level: Level, counts: Counts, weights: Weights): Amounts {
  const totals = new Map<Step, Amounts>();
  /** The steps that add the same amount in every pass that they run in. `rest` is the total of all others. */
  const perPass = new Map<Step, Amounts>();
  let rest = NOTHING;
  let everything = NOTHING;
  for (const step of level.steps) {
    const weight = weights.get(step);
    const visits = counts.visits(step);
    const workingVisits = counts.workingVisits(step);
    const total = weight
      ? plus(times(weight.working, workingVisits), times(weight.exhausted, visits - workingVisits))
      : worstCase(step.inner as Level, counts, weights);
    totals.set(step, total);
    everything = plus(everything, total);
    if (weight && !step.repeats && visits === workingVisits) perPass.set(step, weight.working);
    else rest = plus(rest, total);
  }
  if (level.passesOverlap) return everything;
  if (!level.owner) return worstPass(level, totals, everything);

  const returns = times(worstPass(level, perPass, everything), counts.returns(level));
  for (const step of findReturning(level)) perPass.delete(step);
  const lastPasses = times(worstPass(level, perPass, everything), counts.entries(level));
  return smaller(everything, plus(rest, plus(returns, lastPasses)));
}

/**
 * The most that one pass can add up to, and never more than `most`. What comes after parallel branches have all met
 * again counts once. A step that only some of them share may count twice, which is safe.
 */
function worstPass({ source, steps }: Level, weights: ReadonlyMap<Step, Amounts>, most: Amounts): Amounts {
  const onward = new Map<Step | undefined, Amounts>();
  const from = (step: Step | undefined): Amounts => onward.get(step) ?? NOTHING;
  const together = (edges: readonly Edge[]): Amounts => {
    if (edges.length < 2) return from(edges[0]?.to);
    const targets = [...new Set(edges.map(({ to }) => to))];
    const common = from(commonPostDominator(targets));
    return targets.reduce((total, to) => plus(total, minus(from(to), common)), common);
  };
  for (const step of [source, ...steps].reverse()) {
    const { exits, takesSeveralExits } = step;
    const rest =
      takesSeveralExits || exits.some(({ whileRunning }) => whileRunning)
        ? together(exits.flatMap(({ edges }) => edges))
        : exits.reduce((top, { edges }) => larger(top, together(edges)), NOTHING);
    onward.set(step, smaller(most, plus(weights.get(step) ?? NOTHING, rest)));
  }
  return from(source);
}

/** The nodes after which the loop is sure to go round again, and which therefore do not run in its last pass. */
function findReturning({ steps, sink }: Level): Set<Step> {
  const returning = new Set([sink]);
  for (const step of steps.toReversed()) {
    const { node, exits } = step;
    const mayStop = !node || node.maxVisits !== undefined || node.join === "all";
    if (!mayStop && exits.every(({ edges }) => edges.some(({ to }) => returning.has(to))))
      returning.add(step);
  }
  return returning;
}
