import { type Counts, sum } from "./counts.ts";
import { funnelOf, type Level, type Step } from "./flow.ts";

/** What one visit of a node adds at most: when it does its work, and when it is past `max_visits`. */
export type Weigh = (node: Step) => { working: number; exhausted: number };

/** The most that one call of a graph, or all passes of a loop, can add up to. Of exclusive branches, one counts. */
export function heaviest(level: Level, counts: Counts, weigh: Weigh): number {
  const [entries, returns] = [counts.entries(level), counts.returns(level)];
  const totals = new Map<Step, number>();
  const perPass = new Map<Step, number>();
  for (const step of level.steps) {
    if (step.inner) {
      totals.set(step, heaviest(step.inner, counts, weigh));
      continue;
    }
    const { working, exhausted } = weigh(step);
    const [visits, works] = [counts.visits(step), counts.works(step)];
    totals.set(step, works * working + (visits - works) * exhausted);
    if (!step.repeats && visits === works) perPass.set(step, working);
  }
  const everything = sum(totals.values(), (total) => total);
  if (level.unruly || everything === 0) return everything;
  if (!level.owner) return heaviestPass(level, totals, everything);

  const rest = sum(totals, ([step, total]) => (perPass.has(step) ? 0 : total));
  const returning = findReturning(level);
  const inLastPass = new Map([...perPass].filter(([step]) => !returning.has(step)));
  const passes =
    returns * heaviestPass(level, perPass, everything) +
    entries * heaviestPass(level, inLastPass, everything);
  return Math.min(everything, rest + passes);
}

/** What follows the point where branches meet again counts once. Steps that only some of them share may count twice. */
function heaviestPass({ root, steps }: Level, weights: ReadonlyMap<Step, number>, most: number): number {
  const onward = new Map<Step | undefined, number>();
  const from = (step: Step | undefined): number => onward.get(step) ?? 0;
  const together = (targets: Step[]): number => {
    const common = from(funnelOf(targets));
    return common + sum(new Set(targets), (to) => from(to) - common);
  };
  for (const step of [root, ...steps].reverse()) {
    const branches = step.ways.map(({ links }) => links.map(({ to }) => to));
    const takesAll = step.combines || step.ways.some(({ early }) => early);
    const rest = (takesAll ? [branches.flat()] : branches).reduce(
      (top, one) => Math.max(top, together(one)),
      0,
    );
    onward.set(step, Math.min(most, (weights.get(step) ?? 0) + rest));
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
