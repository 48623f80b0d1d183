import { type Amounts, larger, minus, NOTHING, plus, smaller, times } from "./amounts.ts";
import type { Counts } from "./counts.ts";
import { funnelOf, type Level, type Link, type Step } from "./flow.ts";

/** What one visit of a node adds at most: when it does its work, and when it is past `max_visits`. */
export type Weights = ReadonlyMap<Step, { working: Amounts; exhausted: Amounts }>;

/** The most that one call of a graph, or all passes of a loop, can add up to. Of exclusive branches, one counts. */
export function heaviest(level: Level, counts: Counts, weights: Weights): Amounts {
  const totals = new Map<Step, Amounts>();
  /** The steps that weigh the same in every pass that they are in. `rest` is the total of the others. */
  const perPass = new Map<Step, Amounts>();
  let rest = NOTHING;
  let everything = NOTHING;
  for (const step of level.steps) {
    const weight = weights.get(step);
    const visits = counts.visits(step);
    const works = counts.works(step);
    const total = weight
      ? plus(times(weight.working, works), times(weight.exhausted, visits - works))
      : heaviest(step.inner as Level, counts, weights);
    totals.set(step, total);
    everything = plus(everything, total);
    if (weight && !step.repeats && visits === works) perPass.set(step, weight.working);
    else rest = plus(rest, total);
  }
  if (level.unruly) return everything;
  if (!level.owner) return heaviestPass(level, totals, everything);

  const returns = times(heaviestPass(level, perPass, everything), counts.returns(level));
  for (const step of findReturning(level)) perPass.delete(step);
  const lastPasses = times(heaviestPass(level, perPass, everything), counts.entries(level));
  return smaller(everything, plus(rest, plus(returns, lastPasses)));
}

/** What follows the point where branches meet again counts once. Steps that only some of them share may count twice. */
function heaviestPass({ root, steps }: Level, weights: ReadonlyMap<Step, Amounts>, most: Amounts): Amounts {
  const onward = new Map<Step | undefined, Amounts>();
  const from = (step: Step | undefined): Amounts => onward.get(step) ?? NOTHING;
  const together = (links: readonly Link[]): Amounts => {
    if (links.length < 2) return from(links[0]?.to);
    const targets = [...new Set(links.map(({ to }) => to))];
    const common = from(funnelOf(targets));
    return targets.reduce((total, to) => plus(total, minus(from(to), common)), common);
  };
  for (const step of [root, ...steps].reverse()) {
    const { ways, combines } = step;
    const rest =
      combines || ways.some(({ early }) => early)
        ? together(ways.flatMap(({ links }) => links))
        : ways.reduce((top, { links }) => larger(top, together(links)), NOTHING);
    onward.set(step, smaller(most, plus(weights.get(step) ?? NOTHING, rest)));
  }
  return from(root);
}

/** The nodes after which the loop is bound to go round again, and which its last pass therefore lacks. */
function findReturning({ steps, end }: Level): Set<Step> {
  const returning = new Set([end]);
  for (const step of steps.toReversed()) {
    const { node, ways } = step;
    const mayStop = !node || node.maxVisits !== undefined || node.join === "all";
    if (!mayStop && ways.every(({ links }) => links.some(({ to }) => returning.has(to)))) returning.add(step);
  }
  return returning;
}
