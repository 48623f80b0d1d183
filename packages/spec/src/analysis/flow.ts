import { type Loop, type NodeBase, successors } from "../plan/plan.ts";
import type { Ranges } from "./ranges.ts";

/**
 * A graph as the proofs see it, with its cycles taken out.
 *
 * The head of a loop waits until nothing in the loop is running before it starts again. So a loop runs as a series
 * of passes, and one pass has no cycle. That lets the graph, and the body of each loop, be an acyclic graph called a
 * `Level`. Its vertices are steps, and a step is either one node or a whole loop, which has a level of its own.
 *
 * `layOut` makes the levels and steps. `analyseFlow` then connects them and works out what can run when.
 */
export interface Flow {
  top: Level;
  /** The step of each node, by its id. */
  nodes: ReadonlyMap<string, Step>;
}

export class Level {
  /** The step that stands for this loop in the level around it. Undefined for the graph itself. */
  readonly owner: Step | undefined;
  readonly depth: number;
  /** A made-up first step, which sends the messages that come from `start` or from outside the loop. */
  readonly source: Step = new Step(this);
  /** A made-up last step. The edges that lead back to the loop's head lead here instead. */
  readonly sink: Step = new Step(this);
  head: Step | undefined;
  /** In topological order, without `source` and `sink`. */
  steps: Step[] = [];
  /** A pass may begin before the last has ended, because of a `join`. Nothing is then known of the order inside. */
  passesOverlap = false;

  constructor(owner?: Step) {
    this.owner = owner;
    this.depth = owner ? owner.level.depth + 1 : 0;
  }
}

export class Step {
  readonly level: Level;
  /** Undefined for a loop, a source and a sink. */
  readonly node: NodeBase | undefined;
  /** The body of the loop that this step stands for. */
  inner: Level | undefined;
  /** Its place in a topological order of the steps of all levels. */
  position = 0;
  /** The steps inside a loop have the positions from `first` up to the loop's own. For a node the two are equal. */
  first = 0;
  readonly targets: Set<Step> = new Set();
  /** The nearest step that every path from here to the sink goes through. */
  postDominator: Step | undefined;

  // `analyseFlow` fills in the rest.

  exits: Exit[] = [];
  incoming: Edge[] = [];
  /** It may run more than once in a pass. */
  repeats = false;
  /** It may take several of its exits in a pass, so its choices do not exclude each other. */
  takesSeveralExits = false;
  /** Nothing else in its level runs, or is queued, while it runs. */
  runsAlone = false;
  /** The positions of steps that will not run in the rest of this pass, once this one has started. */
  settled: Ranges = [];

  constructor(level: Level, node?: NodeBase) {
    this.level = level;
    this.node = node;
  }
}

/** One way in which a node's visit can end: by a choice, by `next`, or by its failure route. */
export interface Outcome {
  /** Undefined for `start`. */
  from: Step | undefined;
  to: Step[];
  /** A visit past `max_visits` cannot end this way. */
  withinMaxVisits: boolean;
}

/** An outcome as one level sees it. A loop has an exit for each outcome inside it that sends out of the loop. */
export interface Exit {
  step: Step;
  outcome: Outcome;
  /** Its messages that stay in the level. */
  edges: Edge[];
  /** The nodes outside the level that it sends to. */
  outside: Step[];
  /** Its step is a loop that may take it, any number of times, and still go on running. */
  whileRunning: boolean;
}

export interface Edge {
  exit: Exit;
  /** The node that gets the message. */
  node: Step;
  /** The step of this level that is that node, or the loop around it. For a back edge, the sink. */
  to: Step;
}

/** The step of `level` that is this one, or the loop around it. Undefined if it lies outside the level. */
export function stepIn(level: Level, step: Step): Step | undefined {
  let outer = step;
  while (outer.level.depth > level.depth) outer = outer.level.owner as Step;
  return outer.level === level ? outer : undefined;
}

/** The innermost level that holds both. */
export function commonLevel(a: Step, b: Step): Level {
  if (a.level === b.level) return a.level;
  let [one, other] = [a.level, b.level];
  while (one !== other) {
    if (one.depth < other.depth) [one, other] = [other, one];
    one = one.owner?.level as Level;
  }
  return one;
}

/** The nearest step that every path from any of these goes through: where their branches meet again. */
export function commonPostDominator(steps: readonly Step[]): Step | undefined {
  if (steps.length < 2) return steps[0];
  const [first, ...rest] = steps.toSorted((a, b) => a.position - b.position);
  let met = first;
  for (let other of rest) {
    while (met && met !== other) {
      if (met.position < other.position) met = met.postDominator;
      else other = other.postDominator as Step;
    }
  }
  return met;
}

/** Sorts the nodes into levels, and numbers the steps. Every node must be reachable. */
export function layOut(nodes: readonly NodeBase[], loops: readonly Loop[]): Flow {
  const top = new Level();
  const levels: Level[] = [];
  const levelOfNode = new Map<string, Level>();
  for (const { nodes: members, parent } of loops) {
    const owner = new Step(levels[parent ?? -1] ?? top);
    owner.inner = new Level(owner);
    owner.level.steps.push(owner);
    levels.push(owner.inner);
    for (const id of members) levelOfNode.set(id, owner.inner);
  }
  const steps = new Map(nodes.map((node) => [node.id, new Step(levelOfNode.get(node.id) ?? top, node)]));
  for (const [index, level] of levels.entries()) level.head = steps.get(loops[index]?.head as string);

  for (const step of steps.values()) {
    step.level.steps.push(step);
    for (const id of successors(step.node as NodeBase)) {
      const target = steps.get(id) as Step;
      const level = commonLevel(step, target);
      stepIn(level, step)?.targets.add(target === level.head ? level.sink : (stepIn(level, target) as Step));
    }
  }
  assignPositions(top, 0);
  return { top, nodes: steps };
}

/**
 * Sorts a level topologically, and gives the next free position. It goes depth first, so that a branch gets
 * consecutive positions and a set of steps takes few ranges.
 */
function assignPositions(level: Level, from: number): number {
  const sendersLeft = new Map<Step, number>();
  for (const { targets } of level.steps)
    for (const target of targets) sendersLeft.set(target, (sendersLeft.get(target) ?? 0) + 1);
  const ready = level.steps.filter((step) => !sendersLeft.has(step)).reverse();

  let position = from;
  level.source.first = level.source.position = position++;
  level.steps = [];
  for (let step = ready.pop(); step; step = ready.pop()) {
    level.steps.push(step);
    step.first = position;
    step.position = step.inner ? assignPositions(step.inner, position) : position;
    position = step.position + 1;
    for (const target of [...step.targets].reverse()) {
      sendersLeft.set(target, (sendersLeft.get(target) as number) - 1);
      if (sendersLeft.get(target) === 0 && target !== level.sink) ready.push(target);
    }
  }
  level.sink.first = level.sink.position = position++;
  for (const step of level.steps.toReversed())
    step.postDominator = commonPostDominator([...step.targets]) ?? level.sink;
  return position;
}
