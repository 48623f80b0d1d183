import type { Link, Step, Way } from "./flow.ts";
import { indexFor } from "./spans.ts";

/** A walk against the edges of one level. It reaches a step only after all that the step leads to. */
export class Backwards<Mark> {
  readonly #ahead: Step[] = [];
  readonly #marks = new Map<Step, Map<Way, Mark[]>>();

  get size(): number {
    return this.#ahead.length;
  }

  mark({ way }: Link, mark: Mark): void {
    const ways = this.add(way.step);
    const marks = ways.get(way);
    if (marks) marks.push(mark);
    else ways.set(way, [mark]);
  }

  add(step: Step): Map<Way, Mark[]> {
    let ways = this.#marks.get(step);
    if (!ways) {
      ways = new Map();
      this.#marks.set(step, ways);
      this.#ahead.splice(indexFor(this.#ahead, step.position), 0, step);
    }
    return ways;
  }

  /** The latest step ahead, with the marks that came along each of its ways. */
  take(): [Step, Map<Way, Mark[]>] {
    const step = this.#ahead.pop() as Step;
    return [step, this.#marks.get(step) as Map<Way, Mark[]>];
  }
}

/**
 * Whether one pass can reach two of the goals: that takes two separate paths from one fork. Each step is marked
 * with the last thing that all its paths to a goal go through, so a fork with two marks has such paths.
 */
function reachesTwo(walk: Backwards<object>, goals: readonly Step[]): boolean {
  while (walk.size > 0) {
    const [step, ways] = walk.take();
    const marks = new Set([...ways.values()].flat());
    if (goals.includes(step) && marks.size > 0) return true;
    if (marks.size > 1) {
      const isFork = ([way, along]: [Way, object[]]): boolean => way.early || new Set(along).size > 1;
      if (step.combines || [...ways].some(isFork)) return true;
    }
    if (walk.size === 0) return false;
    const [only = step] = marks.size === 1 ? marks : [];
    for (const link of step.incoming) walk.mark(link, only);
  }
  return false;
}

/** Whether two steps of a level can both run in one pass. */
export function canBothRun(a: Step, b: Step): boolean {
  const walk = new Backwards<object>();
  walk.add(a);
  walk.add(b);
  return reachesTwo(walk, [a, b]);
}

export const repeatsOn = ({ way }: Link): boolean => way.early || way.step.repeats;

/** Whether more than one message can come along these links in one pass. */
export function isCrowded(links: readonly Link[]): boolean {
  if (links.some(repeatsOn)) return true;
  const walk = new Backwards<object>();
  for (const link of links) walk.mark(link, link);
  return reachesTwo(walk, []);
}
