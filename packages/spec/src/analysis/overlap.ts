import { canBothRun } from "./backwards.ts";
import { levelOf, type Step, within } from "./flow.ts";
import { gaps, indexFor } from "./spans.ts";

/**
 * For each of `subjects` that can run beside one of `others`, one such. Only what a node does not follow is
 * searched, so nodes in sequence cost next to nothing.
 */
export function findBeside(subjects: Iterable<Step>, others: Iterable<Step>): Map<Step, Step> {
  const [these, those] = [inOrder(subjects), inOrder(others)];
  const found = new Map<Step, Step>();
  for (const subject of these) {
    for (const other of unordered(subject, those)) {
      if (!overlap(subject, other)) continue;
      found.set(subject, other);
      break;
    }
  }
  const left = these.filter((subject) => !found.has(subject));
  for (const other of those) {
    for (const subject of unordered(other, left))
      if (!found.has(subject) && overlap(subject, other)) found.set(subject, other);
  }
  return found;
}

const inOrder = (steps: Iterable<Step>): Step[] => [...steps].sort((a, b) => a.position - b.position);

/** Those before it that it does not wait for. */
function* unordered(step: Step, sorted: readonly Step[]): Iterable<Step> {
  for (const [from, to] of gaps(step.follows, step.position))
    for (let at = indexFor(sorted, from); (sorted[at]?.position ?? to) < to; at++) yield sorted[at] as Step;
}

function overlap(a: Step, b: Step): boolean {
  const level = levelOf(a, b);
  return level.unruly || canBothRun(within(level, a) as Step, within(level, b) as Step);
}
