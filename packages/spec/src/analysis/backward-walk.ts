import { appendTo } from "./append.ts";
import type { Edge, Exit, Step } from "./flow.ts";
import { indexFor } from "./ranges.ts";

/**
 * Walks one level against its edges, and carries marks from each step to the steps that send to it. It takes steps
 * from the last position to the first, so a step has all of its marks by the time it is taken.
 */
export class BackwardWalk<Mark> {
  readonly #pending: Step[] = [];
  readonly #marks = new Map<Step, Map<Exit, Mark[]>>();

  get size(): number {
    return this.#pending.length;
  }

  /** Puts a mark on the exit that the edge comes from. */
  mark({ exit }: Edge, mark: Mark): void {
    appendTo(this.add(exit.step), exit, mark);
  }

  /** Makes the step pending, and gives its marks. */
  add(step: Step): Map<Exit, Mark[]> {
    let exits = this.#marks.get(step);
    if (!exits) {
      exits = new Map();
      this.#marks.set(step, exits);
      this.#pending.splice(indexFor(this.#pending, step.position), 0, step);
    }
    return exits;
  }

  /** Takes the pending step with the highest position, with the marks that came through each of its exits. */
  take(): [Step, Map<Exit, Mark[]>] {
    const step = this.#pending.pop() as Step;
    return [step, this.#marks.get(step) as Map<Exit, Mark[]>];
  }
}

/**
 * Whether one pass can reach two of the goals, or two of the edges that the walk has marked. That takes two separate
 * paths from one fork. Each step passes back one mark, for the last point that all its paths to a goal go through.
 * So a step with two different marks has two such paths, and the question is whether it can take both.
 */
function reachesTwo(walk: BackwardWalk<object>, goals: readonly Step[]): boolean {
  while (walk.size > 0) {
    const [step, exits] = walk.take();
    const marks = new Set([...exits.values()].flat());
    if (goals.includes(step) && marks.size > 0) return true;
    if (marks.size > 1) {
      const isFork = ([exit, along]: [Exit, object[]]): boolean =>
        exit.whileRunning || new Set(along).size > 1;
      if (step.takesSeveralExits || [...exits].some(isFork)) return true;
    }
    if (walk.size === 0) return false;
    const [only = step] = marks.size === 1 ? marks : [];
    for (const edge of step.incoming) walk.mark(edge, only);
  }
  return false;
}

/** Whether two steps of a level can both run in one pass. */
export function canBothRun(a: Step, b: Step): boolean {
  const walk = new BackwardWalk<object>();
  walk.add(a);
  walk.add(b);
  return reachesTwo(walk, [a, b]);
}

/** Whether this one edge can carry more than one message in a pass. */
export const canRepeatOn = ({ exit }: Edge): boolean => exit.whileRunning || exit.step.repeats;

/** Whether more than one message can come along these edges in one pass. */
export function canCarrySeveral(edges: readonly Edge[]): boolean {
  if (edges.some(canRepeatOn)) return true;
  const walk = new BackwardWalk<object>();
  for (const edge of edges) walk.mark(edge, edge);
  return reachesTwo(walk, []);
}
