import { type Loop, type NodeBase, successors } from "../plan/plan.ts";
import type { Spans } from "./spans.ts";

/**
 * A graph as the proofs see it. A head waits for its loop to fall idle, so a loop runs in passes, and one pass
 * has no cycle. The graph and each loop are therefore a `Level`: an acyclic graph of steps, in which a step is
 * a node or a whole loop. `layOut` makes the steps, and `survey` finds how messages move between them.
 */
export interface Flow {
  top: Level;
  nodes: ReadonlyMap<string, Step>;
}

export class Level {
  /** The step that this loop is in the level around it. */
  readonly owner: Step | undefined;
  readonly depth: number;
  readonly root: Step = new Step(this);
  /** In a loop, where the back edges lead. */
  readonly end: Step = new Step(this);
  head: Step | undefined;
  /** Each comes after all that can reach it. */
  steps: Step[] = [];
  /** Its passes may overlap, since its head does not wait. Nothing is then known of the order inside. */
  unruly = false;

  constructor(owner?: Step) {
    this.owner = owner;
    this.depth = owner ? owner.level.depth + 1 : 0;
  }
}

export class Step {
  readonly level: Level;
  readonly node: NodeBase | undefined;
  inner: Level | undefined;
  /** A loop's insides are numbered from its `first` up to its `position`. */
  first = 0;
  position = 0;
  readonly targets: Set<Step> = new Set();
  /** The first step that every path from here to the level's end goes through. */
  funnel: Step | undefined;

  ways: Way[] = [];
  incoming: Link[] = [];
  /** It may run more than once in a pass. */
  repeats = false;
  /** It may take several of its ways in a pass. */
  combines = false;
  /** Nothing else in its level runs, or is queued, while it runs. */
  alone = false;
  /** What cannot run again in this pass once it has started. */
  follows: Spans = [];

  constructor(level: Level, node?: NodeBase) {
    this.level = level;
    this.node = node;
  }
}

/** One way in which a step can end: a choice, `next`, a failure route, or one of those that leaves a loop. */
export interface Way {
  step: Step;
  /** The ending of the node that it stands for. */
  ending: Ending;
  links: Link[];
  /** The nodes outside the level that it sends to. */
  exits: Step[];
  /** It may be taken many times, while its step goes on. */
  early: boolean;
}

export interface Ending {
  /** Undefined for `start`. */
  from: Step | undefined;
  to: Step[];
  /** Only a visit within `max_visits` can end so. */
  limited: boolean;
}

export interface Link {
  way: Way;
  /** The node that gets the message, and the step of this level that holds it. */
  node: Step;
  to: Step;
}

/** The step of `level` that is, or holds, this one. */
export function within(level: Level, step: Step): Step | undefined {
  let outer = step;
  while (outer.level.depth > level.depth) outer = outer.level.owner as Step;
  return outer.level === level ? outer : undefined;
}

/** The innermost level that holds both. */
export function levelOf(a: Step, b: Step): Level {
  if (a.level === b.level) return a.level;
  let [one, other] = [a.level, b.level];
  while (one !== other) {
    if (one.depth < other.depth) [one, other] = [other, one];
    one = one.owner?.level as Level;
  }
  return one;
}

/** The first step that every path from any of these goes through. */
export function funnelOf(steps: readonly Step[]): Step | undefined {
  if (steps.length < 2) return steps[0];
  const [first, ...rest] = steps.toSorted((a, b) => a.position - b.position);
  let met = first;
  for (let other of rest) {
    while (met && met !== other) {
      if (met.position < other.position) met = met.funnel;
      else other = other.funnel as Step;
    }
  }
  return met;
}

/** Every node must be reachable. */
export function layOut(nodes: readonly NodeBase[], loops: readonly Loop[]): Flow {
  const top = new Level();
  const levels: Level[] = [];
  const homes = new Map<string, Level>();
  for (const { nodes: members, parent } of loops) {
    const owner = new Step(levels[parent ?? -1] ?? top);
    owner.inner = new Level(owner);
    owner.level.steps.push(owner);
    levels.push(owner.inner);
    for (const id of members) homes.set(id, owner.inner);
  }
  const steps = new Map(nodes.map((node) => [node.id, new Step(homes.get(node.id) ?? top, node)]));
  for (const [index, level] of levels.entries()) level.head = steps.get(loops[index]?.head as string);

  for (const step of steps.values()) {
    step.level.steps.push(step);
    for (const id of successors(step.node as NodeBase)) {
      const target = steps.get(id) as Step;
      const level = levelOf(step, target);
      within(level, step)?.targets.add(target === level.head ? level.end : (within(level, target) as Step));
    }
  }
  number(top, 0);
  return { top, nodes: steps };
}

/** Depth first, so that a branch gets consecutive positions. Gives the next free one. */
function number(level: Level, from: number): number {
  const awaited = new Map<Step, number>();
  for (const { targets } of level.steps)
    for (const target of targets) awaited.set(target, (awaited.get(target) ?? 0) + 1);
  const ready = level.steps.filter((step) => !awaited.has(step)).reverse();

  let position = from;
  level.root.first = level.root.position = position++;
  level.steps = [];
  for (let step = ready.pop(); step; step = ready.pop()) {
    level.steps.push(step);
    step.first = position;
    step.position = step.inner ? number(step.inner, position) : position;
    position = step.position + 1;
    for (const target of [...step.targets].reverse()) {
      awaited.set(target, (awaited.get(target) as number) - 1);
      if (awaited.get(target) === 0 && target !== level.end) ready.push(target);
    }
  }
  level.end.first = level.end.position = position++;
  for (const step of level.steps.toReversed()) step.funnel = funnelOf([...step.targets]) ?? level.end;
  return position;
}
