import { failureTargets, type GraphPlan, type NodeBase } from "../plan/plan.ts";
import { isCrowded, repeatsOn } from "./backwards.ts";
import {
  type Ending,
  type Flow,
  funnelOf,
  type Level,
  type Link,
  layOut,
  type Step,
  type Way,
  within,
} from "./flow.ts";
import { rivalFinder, soleSender } from "./rivals.ts";
import { intersection, type Spans, union } from "./spans.ts";

/** What is known of a message on its way to a step. */
interface Facts {
  /** All that can reach the step by this way. */
  upstream: Spans;
  /** What cannot run again in this pass. */
  finished: Spans;
  /** Other messages may be about in the level until this position. */
  company: number;
  /** Nothing in the level below this position runs any more. */
  clear: number;
}

/** One sweep along the edges, which finds each step's ways, whether it repeats, and what it follows. */
export function survey(graph: Pick<GraphPlan, "start" | "loops"> & { nodes: readonly NodeBase[] }): Flow {
  const flow = layOut(graph.nodes, graph.loops);
  const facts = new Map<Way, Facts>();
  const factsOf = ({ way }: Link): Facts => facts.get(way) as Facts;
  const stepsOf = (ids: readonly string[]): Step[] =>
    [...new Set(ids)].map((id) => flow.nodes.get(id) as Step);

  function endingsOf(from: Step): Ending[] {
    const node = from.node as NodeBase;
    const { choices, onExhausted, onFailure, maxVisits } = node;
    const ending = (ids: string[], alwaysOpen: boolean): Ending => ({
      from,
      to: stepsOf(ids),
      limited: maxVisits !== undefined && !alwaysOpen,
    });
    // Past `max_visits`, a visit takes `on_exhausted`, or else fails.
    const endings = choices?.map(({ name, to }) => ending(to, name === onExhausted)) ?? [
      ending(node.next, onFailure === "skip"),
    ];
    if (typeof onFailure === "object" || (onFailure && choices))
      endings.push(ending(failureTargets(node), onExhausted === undefined));
    return endings;
  }

  function addWay(step: Step, ending: Ending, targets: readonly Step[], early: boolean): Way {
    const { level } = step;
    const way: Way = { step, ending, links: [], exits: [], early };
    for (const node of targets) {
      const to = node === level.head && step !== level.root ? level.end : within(level, node);
      if (!to) way.exits.push(node);
      else to.incoming.push(way.links[way.links.push({ way, node, to }) - 1] as Link);
    }
    step.ways.push(way);
    return way;
  }

  function send(way: Way, { upstream, finished, clear, company }: Facts): void {
    const { step, links } = way;
    const fork = links.length > 1 ? funnelOf(links.map(({ to }) => to)) : undefined;
    const spread = step.combines || leaks(step) ? step.funnel : fork;
    facts.set(way, { upstream, finished, clear, company: Math.max(company, spread?.position ?? 0) });
  }

  function surveySteps(level: Level, before: Spans): void {
    const rivalsOf = rivalFinder(level);
    for (const [index, step] of level.steps.entries()) {
      const arrivals = step.incoming.map(factsOf);
      const upstream = union(arrivals.map((known) => known.upstream));
      const company = arrivals.reduce((most, known) => Math.max(most, known.company), 0);
      const hasty = level.unruly || isHasty(step);
      step.repeats = step.combines = hasty && !step.inner;
      step.alone = !step.repeats && !level.unruly && company <= step.position;
      const clear =
        step.alone && !hasty
          ? step.first
          : arrivals.reduce((least, known) => Math.min(least, known.clear), step.first);

      const awaited = hasty ? intersection(arrivals.map((known) => known.finished)) : upstream;
      const over: Spans[] = [before, awaited, [[level.root.position, clear]]];
      // For a step that is alone, `clear` says it all.
      const sender = step.alone ? undefined : soleSender(step);
      if (sender) over.push(sender.follows, rivalsOf(index, sender));
      step.follows = level.unruly ? before : union(over);
      if (step.inner) surveyLoop(step, step.inner, hasty);
      else for (const ending of endingsOf(step)) addWay(step, ending, ending.to, false);

      const passed = union([upstream, [[step.first, step.position + 1]]]);
      for (const way of step.ways) {
        const finished = way.early || step.repeats ? step.follows : union([step.follows, passed]);
        send(way, { upstream: passed, finished, company, clear });
      }
    }
  }

  function enter(level: Level, owner: Step, staggered: boolean): void {
    const { root, end, steps } = level;
    for (const step of [root, ...steps, end]) Object.assign(step, { ways: [], incoming: [] });
    root.combines = staggered;
    const entries = owner.incoming.map((link) => ({
      way: addWay(root, link.way.ending, [link.node], staggered && repeatsOn(link)),
      known: factsOf(link),
    }));
    root.funnel = funnelOf(root.ways.flatMap(({ links }) => links.map(({ to }) => to)));
    for (const { way, known } of entries) send(way, { ...known, company: 0, clear: 0 });
    surveySteps(level, owner.follows);
  }

  /** `staggered`: it may begin while more messages are on their way to it. */
  function surveyLoop(owner: Step, level: Level, staggered: boolean): void {
    level.unruly = owner.level.unruly || (staggered && owner.incoming.some(({ node }) => node.node?.join));
    enter(level, owner, staggered);
    if (!level.unruly && level.head?.node?.join && isCrowded(level.end.incoming)) {
      level.unruly = true;
      enter(level, owner, staggered);
    }
    for (const way of level.steps.flatMap(({ ways }) => ways))
      if (way.exits.length > 0) addWay(owner, way.ending, way.exits, !isLast(way));
    if (canPeterOut(level)) addWay(owner, { from: undefined, to: [], limited: false }, [], false);
  }

  const { top } = flow;
  const start = stepsOf(graph.start);
  const way = addWay(top.root, { from: undefined, to: start, limited: false }, start, false);
  send(way, { upstream: [], finished: [], company: 0, clear: 0 });
  surveySteps(top, []);
  return flow;
}

/** Whether it may start before all that can reach it has finished. */
function isHasty({ node, inner, incoming }: Step): boolean {
  if (inner) {
    const waits = incoming.every((link) => link.node === inner.head && !link.node.node?.join);
    return !waits && isCrowded(incoming);
  }
  if (node?.join === "any") return isCrowded(incoming);
  if (!incoming.some(repeatsOn)) return false;
  const senders = new Set(incoming.map(({ way }) => way.ending.from));
  const isHead = incoming[0]?.to === incoming[0]?.to.level.head;
  return node?.join === "all" || (senders.size === 1 && !isHead);
}

/** Whether it sends within its level while it goes on. */
const leaks = ({ inner, ways }: Step): boolean =>
  inner !== undefined && ways.some(({ early, links }) => early && links.length > 0);

/** Whether the way's messages are then the only ones in its level. */
export const isSole = ({ step, early }: Way): boolean => step.alone && !early && !leaks(step);

/** Whether the loop is over once this way is taken. */
const isLast = (way: Way): boolean => way.links.length === 0 && isSole(way);

/** Whether a loop can end without taking one of its last exits. */
function canPeterOut({ root, steps, end }: Level): boolean {
  const goesOn = new Set([end]);
  const isSafe = (way: Way): boolean =>
    (way.exits.length > 0 && isLast(way)) || way.links.some(({ to }) => goesOn.has(to));
  for (const step of [root, ...steps].reverse())
    if (step.ways.every((way) => (way.early && step !== root) || isSafe(way))) goesOn.add(step);
  return !goesOn.has(root) || root.level.unruly;
}
