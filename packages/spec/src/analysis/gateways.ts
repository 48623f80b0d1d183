import { type Level, type Step, type Way, within } from "./flow.ts";

/** A step, or its visits within `max_visits`, as a point that every path to a later step goes through. */
interface Gateway {
  step: Step;
  limited: boolean;
  before: Gateway | undefined;
}

/** Each step's immediate dominator in its level. Without it, branches that meet again would count twice. */
export function findGateways(level: Level, found: Map<Step, Gateway>): Map<Step, Gateway> {
  const rank = ({ step, limited }: Gateway): number => step.position * 2 + Number(limited);
  const meet = (a: Gateway, b: Gateway): Gateway => {
    let [one, other] = [a, b];
    while (one !== other) {
      if (rank(one) > rank(other)) one = one.before as Gateway;
      else other = other.before as Gateway;
    }
    return one;
  };
  const byWay = new Map<Way, Gateway>();
  for (const step of [level.root, ...level.steps]) {
    const senders = step.incoming.map(({ way }) => byWay.get(way) as Gateway);
    const before = step === level.root ? undefined : senders.reduceRight(meet);
    if (before) found.set(step, before);
    const whole = { step, limited: false, before };
    const limited = { step, limited: true, before: whole };
    for (const way of step.ways) byWay.set(way, step.node && way.ending.limited ? limited : whole);
    if (step.inner) findGateways(step.inner, found);
  }
  return found;
}

/** Whether every path to `later` goes through `step`. */
export function precedes(step: Step, later: Step, gateways: ReadonlyMap<Step, Gateway>): boolean {
  let gateway = gateways.get(within(step.level, later) as Step);
  while (gateway && gateway.step.position > step.position) gateway = gateway.before;
  return gateway?.step === step;
}
