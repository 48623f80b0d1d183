import { type Exit, type Level, type Step, stepIn } from "./flow.ts";

/**
 * A point that every path to some later step goes through: a step, or more narrowly those of its visits that are
 * within `max_visits`. `before` is that point's own dominator.
 */
interface Dominator {
  step: Step;
  withinMaxVisits: boolean;
  before: Dominator | undefined;
}

/**
 * Finds each step's immediate dominator in its level. A step runs no more often than its dominator, which keeps the
 * visits after exclusive branches from being counted once for each branch.
 */
export function findDominators(level: Level, found: Map<Step, Dominator>): Map<Step, Dominator> {
  const rank = ({ step, withinMaxVisits }: Dominator): number => step.position * 2 + Number(withinMaxVisits);
  const meet = (a: Dominator, b: Dominator): Dominator => {
    let [one, other] = [a, b];
    while (one !== other) {
      if (rank(one) > rank(other)) one = one.before as Dominator;
      else other = other.before as Dominator;
    }
    return one;
  };
  const byExit = new Map<Exit, Dominator>();
  for (const step of [level.source, ...level.steps]) {
    const senders = step.incoming.map(({ exit }) => byExit.get(exit) as Dominator);
    const before = step === level.source ? undefined : senders.reduceRight(meet);
    if (before) found.set(step, before);
    const whole = { step, withinMaxVisits: false, before };
    const withinMaxVisits = { step, withinMaxVisits: true, before: whole };
    for (const exit of step.exits)
      byExit.set(exit, step.node && exit.outcome.withinMaxVisits ? withinMaxVisits : whole);
    if (step.inner) findDominators(step.inner, found);
  }
  return found;
}

/** Whether every path to `later` goes through `step`. */
export function dominates(step: Step, later: Step, dominators: ReadonlyMap<Step, Dominator>): boolean {
  let dominator = dominators.get(stepIn(step.level, later) as Step);
  while (dominator && dominator.step.position > step.position) dominator = dominator.before;
  return dominator?.step === step;
}
