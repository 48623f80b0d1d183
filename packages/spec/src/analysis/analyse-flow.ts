import { failureTargets, type GraphPlan, type NodeBase } from "../plan/plan.ts";
import { canCarrySeveral, canRepeatOn } from "./backward-walk.ts";
import {
  commonPostDominator,
  type Edge,
  type Exit,
  type Flow,
  type Level,
  layOut,
  type Outcome,
  type Step,
  stepIn,
} from "./flow.ts";
import { onlySender, otherChoicesFinder } from "./other-choices.ts";
import { intersection, type Ranges, union } from "./ranges.ts";

/** What is known at the moment when a message is sent through an exit. Steps are given by their positions. */
interface Facts {
  /** The steps that can lead to this exit. */
  upstream: Ranges;
  /** The steps that will not run in the rest of this pass. */
  finished: Ranges;
  /** Other branches may be active until this step, where they all meet again. */
  branchesMeetAt: number;
  /** No step of the level before this one runs any more. */
  idleBefore: number;
}

/**
 * Connects the steps, and finds for each whether it can repeat, whether it runs alone, and which steps are settled
 * when it starts. It takes each level in topological order, so all that can reach a step is known before the step.
 */
export function analyseFlow(
  graph: Pick<GraphPlan, "start" | "loops"> & { nodes: readonly NodeBase[] },
): Flow {
  const flow = layOut(graph.nodes, graph.loops);
  const facts = new Map<Exit, Facts>();
  const factsOf = ({ exit }: Edge): Facts => facts.get(exit) as Facts;
  const stepsOf = (ids: readonly string[]): Step[] =>
    [...new Set(ids)].map((id) => flow.nodes.get(id) as Step);

  function outcomesOf(from: Step): Outcome[] {
    const node = from.node as NodeBase;
    const { choices, onExhausted, onFailure, maxVisits } = node;
    const outcome = (ids: string[], isTakenWhenExhausted: boolean): Outcome => ({
      from,
      to: stepsOf(ids),
      withinMaxVisits: maxVisits !== undefined && !isTakenWhenExhausted,
    });
    // Past `max_visits`, a visit takes `on_exhausted`, is passed over, or else fails.
    const outcomes = choices?.map(({ name, to }) => outcome(to, name === onExhausted)) ?? [
      outcome(node.next, onFailure === "skip" || node.when !== undefined),
    ];
    // A node with choices that is skipped on failure sends nothing, which is an outcome too.
    if (typeof onFailure === "object" || (onFailure && choices))
      outcomes.push(outcome(failureTargets(node), onExhausted === undefined));
    return outcomes;
  }

  function addExit(step: Step, outcome: Outcome, targets: readonly Step[], whileRunning: boolean): Exit {
    const { level } = step;
    const exit: Exit = { step, outcome, edges: [], outside: [], whileRunning };
    for (const node of targets) {
      const to = node === level.head && step !== level.source ? level.sink : stepIn(level, node);
      if (to) {
        const edge = { exit, node, to };
        exit.edges.push(edge);
        to.incoming.push(edge);
      } else exit.outside.push(node);
    }
    step.exits.push(exit);
    return exit;
  }

  /** Records the facts of an exit, with the branches that the exit or its step opens. */
  function setFacts(exit: Exit, { upstream, finished, idleBefore, branchesMeetAt }: Facts): void {
    const { step, edges } = exit;
    const afterFork = edges.length > 1 ? commonPostDominator(edges.map(({ to }) => to)) : undefined;
    const meeting = step.takesSeveralExits || sendsWhileRunning(step) ? step.postDominator : afterFork;
    facts.set(exit, {
      upstream,
      finished,
      idleBefore,
      branchesMeetAt: Math.max(branchesMeetAt, meeting?.position ?? 0),
    });
  }

  /** `settledOutside` are the steps that were settled when the level's loop began. */
  function analyseSteps(level: Level, settledOutside: Ranges): void {
    const otherChoicesOf = otherChoicesFinder(level);
    for (const [index, step] of level.steps.entries()) {
      const arrivals = step.incoming.map(factsOf);
      const upstream = union(arrivals.map((known) => known.upstream));
      const branchesMeetAt = arrivals.reduce((most, known) => Math.max(most, known.branchesMeetAt), 0);
      const startsEarly = level.passesOverlap || canStartEarly(step);
      step.repeats = startsEarly && !step.inner;
      step.takesSeveralExits = step.repeats;
      step.runsAlone = !step.repeats && !level.passesOverlap && branchesMeetAt <= step.position;
      const idleBefore =
        step.runsAlone && !startsEarly
          ? step.first
          : arrivals.reduce((least, known) => Math.min(least, known.idleBefore), step.first);

      // A step that waits has seen all that is upstream finish. One that starts early knows only what holds
      // whichever message comes first.
      const waitedFor = startsEarly ? intersection(arrivals.map((known) => known.finished)) : upstream;
      const settled: Ranges[] = [settledOutside, waitedFor, [[level.source.position, idleBefore]]];
      // For a step that runs alone, `idleBefore` already covers what its sender would add.
      const sender = step.runsAlone ? undefined : onlySender(step);
      if (sender) settled.push(sender.settled, otherChoicesOf(index, sender));
      step.settled = level.passesOverlap ? settledOutside : union(settled);

      if (step.inner) analyseLoop(step, step.inner, startsEarly);
      else for (const outcome of outcomesOf(step)) addExit(step, outcome, outcome.to, false);

      const throughHere = union([upstream, [[step.first, step.position + 1]]]);
      for (const exit of step.exits) {
        const finished =
          exit.whileRunning || step.repeats ? step.settled : union([step.settled, throughHere]);
        setFacts(exit, { upstream: throughHere, finished, branchesMeetAt, idleBefore });
      }
    }
  }

  /** Analyses a loop's body from scratch. Each edge into the loop becomes an exit of the body's source. */
  function analyseBody(level: Level, owner: Step, startsEarly: boolean): void {
    const { source, sink, steps } = level;
    for (const step of [source, ...steps, sink]) {
      step.exits = [];
      step.incoming = [];
    }
    source.takesSeveralExits = startsEarly;
    const entries = owner.incoming.map((edge) => ({
      exit: addExit(source, edge.exit.outcome, [edge.node], startsEarly && canRepeatOn(edge)),
      known: factsOf(edge),
    }));
    source.postDominator = commonPostDominator(
      source.exits.flatMap(({ edges }) => edges.map(({ to }) => to)),
    );
    for (const { exit, known } of entries) setFacts(exit, { ...known, branchesMeetAt: 0, idleBefore: 0 });
    analyseSteps(level, owner.settled);
  }

  /** `startsEarly`: the loop may begin while more messages are on their way to it. */
  function analyseLoop(owner: Step, level: Level, startsEarly: boolean): void {
    level.passesOverlap =
      owner.level.passesOverlap || (startsEarly && owner.incoming.some(({ node }) => node.node?.join));
    analyseBody(level, owner, startsEarly);
    // A head with a `join` does not wait for the pass to end, which matters if a pass can send it several messages.
    // That is known only now, so the body is analysed again.
    if (!level.passesOverlap && level.head?.node?.join && canCarrySeveral(level.sink.incoming)) {
      level.passesOverlap = true;
      analyseBody(level, owner, startsEarly);
    }
    for (const exit of level.steps.flatMap(({ exits }) => exits))
      if (exit.outside.length > 0) addExit(owner, exit.outcome, exit.outside, !endsLoop(exit));
    if (canEndWithoutSending(level))
      addExit(owner, { from: undefined, to: [], withinMaxVisits: false }, [], false);
  }

  const { top } = flow;
  const start = stepsOf(graph.start);
  const exit = addExit(top.source, { from: undefined, to: start, withinMaxVisits: false }, start, false);
  setFacts(exit, { upstream: [], finished: [], branchesMeetAt: 0, idleBefore: 0 });
  analyseSteps(top, []);
  return flow;
}

/** Whether it may start while a step that can send to it has yet to finish. */
function canStartEarly({ node, inner, incoming }: Step): boolean {
  if (inner) {
    // Only a loop's head waits for what is outside the loop, and only if it has no `join`.
    const waits = incoming.every((edge) => edge.node === inner.head && !edge.node.node?.join);
    return !waits && canCarrySeveral(incoming);
  }
  if (node?.join === "any") return canCarrySeveral(incoming);
  if (!incoming.some(canRepeatOn)) return false;
  // A sender repeats. `join: all` runs for each full set of messages, and a node with one sender for each message.
  const senders = new Set(incoming.map(({ exit }) => exit.outcome.from));
  const isHead = incoming[0]?.to === incoming[0]?.to.level.head;
  return node?.join === "all" || (senders.size === 1 && !isHead);
}

/** Whether it is a loop that can send to other steps of its level while it still runs. */
const sendsWhileRunning = ({ inner, exits }: Step): boolean =>
  inner !== undefined && exits.some(({ whileRunning, edges }) => whileRunning && edges.length > 0);

/** Whether, once the exit is taken, its messages are all that is active in its level. */
export const sendsAlone = ({ step, whileRunning }: Exit): boolean =>
  step.runsAlone && !whileRunning && !sendsWhileRunning(step);

/** Whether the loop around it is over once the exit is taken. */
const endsLoop = (exit: Exit): boolean => exit.edges.length === 0 && sendsAlone(exit);

/** Whether a loop can run out of work without a last message to a node outside it. */
function canEndWithoutSending({ source, steps, sink, passesOverlap }: Level): boolean {
  /** The steps after which the loop is sure to go round again, or to end by sending. */
  const sure = new Set([sink]);
  const isSure = (exit: Exit): boolean =>
    (exit.outside.length > 0 && endsLoop(exit)) || exit.edges.some(({ to }) => sure.has(to));
  for (const step of [source, ...steps].reverse())
    if (step.exits.every((exit) => (exit.whileRunning && step !== source) || isSure(exit))) sure.add(step);
  return !sure.has(source) || passesOverlap;
}
