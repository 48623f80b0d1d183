import type { NodeBase } from "../plan/plan.ts";
import { sum } from "./amounts.ts";
import { sendsAlone } from "./analyse-flow.ts";
import { appendTo } from "./append.ts";
import { dominates, findDominators } from "./dominators.ts";
import {
  commonPostDominator,
  type Edge,
  type Exit,
  type Flow,
  type Level,
  type Outcome,
  type Step,
  stepIn,
} from "./flow.ts";

/** The most times that each thing happens in one call of a graph. Infinity if there is no proof of an end. */
export interface Counts {
  visits(node: Step): number;
  /** The visits that do the node's work: those within `max_visits`. */
  workingVisits(node: Step): number;
  /** The passes of a loop that begin with a message from outside it. */
  entries(level: Level): number;
  /** The passes of a loop that begin on a back edge. */
  returns(level: Level): number;
}

/** A table of upper bounds, which start at Infinity and only fall. `fell` records that one has. */
class UpperBounds<Key> {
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

/**
 * Bounds how often each node can run. Every bound starts at Infinity, and the rules below lower it until none falls
 * any further. Each rule holds for every run whatever the others say, so a missing rule makes a bound loose and
 * never wrong.
 */
export function countVisits({ top, nodes }: Flow): Counts {
  const visits = new UpperBounds<Step>();
  const workingVisits = new UpperBounds<Step>();
  /** How often each outcome happens. */
  const taken = new UpperBounds<Outcome>();
  const entries = new UpperBounds<Level>();
  /** How many passes go through this step or exit and then back to the loop's head. */
  const returning = new UpperBounds<Step | Exit>();
  const dominators = findDominators(top, new Map());
  const resetters = new Map<Step, Step[]>();
  for (const step of nodes.values()) {
    for (const other of (step.node?.reset ?? []).map((id) => nodes.get(id) as Step))
      appendTo(resetters, other, step);
  }
  const returns = (level: Level): number => (level.owner ? returning.of(level.source) : 0);

  /** The most messages that can come along these edges. */
  function messages(edges: readonly Edge[]): number {
    if (edges.length === 1) return taken.of(edges[0]?.exit.outcome);
    // One outcome may send to several nodes of a loop, and each of those messages counts.
    if (edges.some(({ node }) => node !== edges[0]?.node))
      return sum(edges, ({ exit }) => taken.of(exit.outcome));
    const senders = new Map<Step | undefined, Outcome[]>();
    for (const { exit } of edges) appendTo(senders, exit.outcome.from, exit.outcome);
    return sum(senders, ([from, outcomes]) =>
      from ? sumOfOutcomes(from, outcomes, (outcome) => taken.of(outcome)) : 1,
    );
  }

  /** A visit has one outcome, so those of one node add up to no more than its visits. */
  function sumOfOutcomes(
    step: Step,
    outcomes: readonly Outcome[],
    amount: (outcome: Outcome) => number,
  ): number {
    const part = (withinMaxVisits: boolean): number =>
      sum(outcomes, (one) => (one.withinMaxVisits === withinMaxVisits ? amount(one) : 0));
    return Math.min(visits.of(step), Math.min(workingVisits.of(step), part(true)) + part(false));
  }

  /** Fills in `returning`, from the sink backwards. */
  function countReturns(level: Level): void {
    for (const step of [level.source, ...level.steps].reverse()) {
      const onward = new Map<Outcome, number>();
      for (const exit of step.exits) {
        const targets = [...new Set(exit.edges.map(({ to }) => to))];
        const ahead = Math.min(
          sum(targets, (to) => returning.of(to)),
          returning.of(commonPostDominator(targets)),
        );
        onward.set(exit.outcome, returning.lower(exit, ahead, taken.of(exit.outcome)));
      }
      if (step === level.source) {
        const targets = new Set(step.exits.flatMap(({ edges }) => edges.map(({ to }) => to)));
        returning.lower(
          step,
          sum(targets, (to) => returning.of(to)),
          messages(level.sink.incoming),
        );
      } else {
        const amount = (outcome: Outcome): number => onward.get(outcome) as number;
        returning.lower(
          step,
          step.node ? sumOfOutcomes(step, [...onward.keys()], amount) : sum(onward.keys(), amount),
        );
      }
      returning.lower(step, returning.of(step.postDominator));
    }
  }

  /** `runs` is the most times that the level runs from its start until it falls idle. */
  function countLevel(level: Level, runs: number): void {
    const { owner, source, passesOverlap } = level;
    const arrivals = owner ? messages(owner.incoming) : 1;
    entries.lower(level, arrivals, source.takesSeveralExits || passesOverlap ? Infinity : runs);
    if (owner) countReturns(level);
    const passes = passesOverlap ? Infinity : entries.of(level) + returns(level);
    // A pass through a step or an exit that is alone in its level either goes on from there to the next pass, or is
    // the last pass of a run.
    const ifItRunsAlone = (runsAlone: boolean, key: Step | Exit): number =>
      runsAlone && owner ? Math.min(runs, arrivals) + returning.of(key) : Infinity;

    for (const step of level.steps) {
      // A step that does not repeat runs at most once a pass, and no more often than its dominator.
      const dominator = passesOverlap ? undefined : dominators.get(step);
      const through = dominator?.step.node
        ? (dominator.withinMaxVisits ? workingVisits : visits).of(dominator.step)
        : Infinity;
      const ofStep = step.repeats ? Infinity : Math.min(passes, through, ifItRunsAlone(step.runsAlone, step));
      if (step.inner) countLevel(step.inner, ofStep);
      else if (step !== level.head) countNode(step, Math.min(ofStep, messages(step.incoming)));
      else {
        const entered = Math.min(messages(step.incoming), passesOverlap ? Infinity : runs);
        countNode(
          step,
          Math.min(ofStep, entered + (passesOverlap ? messages(level.sink.incoming) : returns(level))),
        );
      }
      for (const exit of step.exits)
        taken.lower(
          exit.outcome,
          ifItRunsAlone(sendsAlone(exit), exit),
          exit.whileRunning ? Infinity : ofStep,
        );
    }
  }

  /**
   * How many of the resets by `resetter` can give `step` more visits. One that comes after the step matters only if
   * the loop goes round, or is entered, again.
   */
  function effectiveResets(resetter: Step, step: Step): number {
    const { level, runsAlone, position } = resetter;
    const isAfter = runsAlone && step.position < position && stepIn(level, step) !== undefined;
    const again = isAfter ? entries.of(level) - 1 + (level.owner ? returning.of(resetter) : 0) : Infinity;
    return Math.min(visits.of(resetter), again);
  }

  function countNode(step: Step, most: number): void {
    const { maxVisits = Infinity, onExhausted, onFailure, when } = step.node as NodeBase;
    const others = resetters.get(step) ?? [];
    // Each reset allows `maxVisits` more. The first allowance is never used if a reset always comes before the node.
    const firstAllowance = others.some((other) => dominates(other, step, dominators)) ? 0 : 1;
    const allowed = maxVisits * (firstAllowance + sum(others, (other) => effectiveResets(other, step)));
    // Without `on_exhausted`, `on_failure` or `when`, the first visit too many fails the run.
    const endsRun = onExhausted === undefined && !onFailure && when === undefined;
    const all = visits.lower(step, most, endsRun ? allowed + 1 : Infinity);
    const working = workingVisits.lower(step, all, allowed);
    for (const { outcome } of step.exits) taken.lower(outcome, outcome.withinMaxVisits ? working : all);
  }

  for (const { outcome } of top.source.exits) taken.lower(outcome, 1);
  // A loop's bounds depend on each other, so one sweep is enough only for a graph without loops.
  const tables = [visits, workingVisits, taken, entries, returning];
  do {
    for (const table of tables) table.fell = false;
    countLevel(top, 1);
  } while (top.steps.some(({ inner }) => inner) && tables.some(({ fell }) => fell));
  return {
    visits: (step) => visits.of(step),
    workingVisits: (step) => workingVisits.of(step),
    entries: (level) => entries.of(level),
    returns,
  };
}
