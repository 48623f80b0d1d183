import type { NodeBase } from "../plan/plan.ts";
import { sum } from "./amounts.ts";
import {
  type Ending,
  type Flow,
  funnelOf,
  type Level,
  type Link,
  type Step,
  type Way,
  within,
} from "./flow.ts";
import { findGateways, precedes } from "./gateways.ts";
import { isSole } from "./survey.ts";

/** The most times that each thing happens in one call of a graph. Infinity if there is no proof of an end. */
export interface Counts {
  visits(node: Step): number;
  /** The visits that do the node's work: those within `max_visits`. */
  works(node: Step): number;
  /** The passes that begin with a message from outside, and those that begin on a back edge. */
  entries(level: Level): number;
  returns(level: Level): number;
}

/** A table of upper bounds, which start at Infinity and only fall. */
class Ceilings<Key> {
  fell = false;
  readonly #values = new Map<Key, number>();

  of(key: Key | undefined): number {
    return this.#values.get(key as Key) ?? Infinity;
  }

  lower(key: Key, bound: number, another = Infinity): number {
    const least = Math.min(bound, another);
    const current = this.of(key);
    if (least >= current) return current;
    this.#values.set(key, least);
    this.fell = true;
    return least;
  }
}

/** Each rule below holds of every run by itself, so they are applied until no bound falls any further. */
export function count({ top, nodes }: Flow): Counts {
  const visits = new Ceilings<Step>();
  const works = new Ceilings<Step>();
  const taken = new Ceilings<Ending>();
  const entries = new Ceilings<Level>();
  /** The passes in which a message goes through here and on to a back edge. */
  const returning = new Ceilings<Step | Way>();
  const gateways = findGateways(top, new Map());
  const resetters = new Map<Step, Step[]>();
  for (const step of nodes.values()) {
    for (const other of (step.node?.reset ?? []).map((id) => nodes.get(id) as Step))
      if (!resetters.get(other)?.push(step)) resetters.set(other, [step]);
  }
  const returns = (level: Level): number => (level.owner ? returning.of(level.root) : 0);

  /** The ways of one sender share its visits. */
  function messages(links: readonly Link[]): number {
    if (links.length === 1) return taken.of(links[0]?.way.ending);
    const senders = new Map<Step | undefined, Ending[]>();
    for (const { way, node } of links) {
      const key = way.ending.from;
      if (!senders.get(key)?.push(way.ending)) senders.set(key, [way.ending]);
      if (node !== links[0]?.node) return sum(links, (link) => taken.of(link.way.ending));
    }
    return sum(senders, ([from, endings]) =>
      from ? shared(from, endings, (ending) => taken.of(ending)) : 1,
    );
  }

  function shared(step: Step, endings: readonly Ending[], amount: (ending: Ending) => number): number {
    const part = (limited: boolean): number =>
      sum(endings, (one) => (one.limited === limited ? amount(one) : 0));
    return Math.min(visits.of(step), Math.min(works.of(step), part(true)) + part(false));
  }

  function countReturns(level: Level): void {
    for (const step of [level.root, ...level.steps].reverse()) {
      const onward = new Map<Ending, number>();
      for (const way of step.ways) {
        const targets = [...new Set(way.links.map(({ to }) => to))];
        const ahead = Math.min(
          sum(targets, (to) => returning.of(to)),
          returning.of(funnelOf(targets)),
        );
        onward.set(way.ending, returning.lower(way, ahead, taken.of(way.ending)));
      }
      if (step === level.root) {
        const targets = new Set(step.ways.flatMap(({ links }) => links.map(({ to }) => to)));
        returning.lower(
          step,
          sum(targets, (to) => returning.of(to)),
          messages(level.end.incoming),
        );
      } else {
        const amount = (ending: Ending): number => onward.get(ending) as number;
        returning.lower(
          step,
          step.node ? shared(step, [...onward.keys()], amount) : sum(onward.keys(), amount),
        );
      }
      returning.lower(step, returning.of(step.funnel));
    }
  }

  /** `rounds`: how often the level runs until it is over. */
  function countVisits(level: Level, rounds: number): void {
    const { owner, root, unruly } = level;
    const arrivals = owner ? messages(owner.incoming) : 1;
    entries.lower(level, arrivals, root.combines || unruly ? Infinity : rounds);
    if (owner) countReturns(level);
    const passes = unruly ? Infinity : entries.of(level) + returns(level);
    // A pass through something that is alone goes on from there, or is the last of its round.
    const ifAlone = (alone: boolean, key: Step | Way): number =>
      alone && owner ? Math.min(rounds, arrivals) + returning.of(key) : Infinity;

    for (const step of level.steps) {
      const gateway = unruly ? undefined : gateways.get(step);
      const through = gateway?.step.node ? (gateway.limited ? works : visits).of(gateway.step) : Infinity;
      const once = step.repeats ? Infinity : Math.min(passes, through, ifAlone(step.alone, step));
      if (step.inner) countVisits(step.inner, once);
      else if (step !== level.head) countNode(step, Math.min(once, messages(step.incoming)));
      else {
        const entered = Math.min(messages(step.incoming), unruly ? Infinity : rounds);
        countNode(step, Math.min(once, entered + (unruly ? messages(level.end.incoming) : returns(level))));
      }
      for (const way of step.ways)
        taken.lower(way.ending, ifAlone(isSole(way), way), way.early ? Infinity : once);
    }
  }

  /** A reset after the node counts only if the loop goes round, or is entered, again. */
  function renewals(resetter: Step, step: Step): number {
    const { level, alone, position } = resetter;
    const isAfter = alone && step.position < position && within(level, step) !== undefined;
    const again = isAfter ? entries.of(level) - 1 + (level.owner ? returning.of(resetter) : 0) : Infinity;
    return Math.min(visits.of(resetter), again);
  }

  function countNode(step: Step, most: number): void {
    const { maxVisits = Infinity, onExhausted, onFailure } = step.node as NodeBase;
    const others = resetters.get(step) ?? [];
    const unrenewed = others.some((other) => precedes(other, step, gateways)) ? 0 : 1;
    const allowed = maxVisits * (unrenewed + sum(others, (other) => renewals(other, step)));
    const all = visits.lower(step, most, onExhausted === undefined && !onFailure ? allowed + 1 : Infinity);
    const working = works.lower(step, all, allowed);
    for (const { ending } of step.ways) taken.lower(ending, ending.limited ? working : all);
  }

  for (const { ending } of top.root.ways) taken.lower(ending, 1);
  const tables = [visits, works, taken, entries, returning];
  do {
    for (const table of tables) table.fell = false;
    countVisits(top, 1);
  } while (top.steps.some(({ inner }) => inner) && tables.some(({ fell }) => fell));
  return {
    visits: (step) => visits.of(step),
    works: (step) => works.of(step),
    entries: (level) => entries.of(level),
    returns,
  };
}
