import { canBothRun } from "./backward-walk.ts";
import { commonLevel, type Step, stepIn } from "./flow.ts";
import { gaps, indexFor } from "./ranges.ts";

/**
 * Maps each of `subjects` that can run at the same time as one of `others` to one such step. Only pairs in which the
 * earlier step is not settled are examined, so nodes in sequence cost next to nothing.
 */
export function findConcurrent(subjects: Iterable<Step>, others: Iterable<Step>): Map<Step, Step> {
  const [these, those] = [inOrder(subjects), inOrder(others)];
  const found = new Map<Step, Step>();
  for (const subject of these) {
    for (const other of unsettledBefore(subject, those)) {
      if (!overlap(subject, other)) continue;
      found.set(subject, other);
      break;
    }
  }
  // So far each subject was compared with the steps before it. Now it is compared with those after it.
  const left = these.filter((subject) => !found.has(subject));
  for (const other of those) {
    for (const subject of unsettledBefore(other, left))
      if (!found.has(subject) && overlap(subject, other)) found.set(subject, other);
  }
  return found;
}

const inOrder = (steps: Iterable<Step>): Step[] => [...steps].sort((a, b) => a.position - b.position);

/** Those of `sorted` that come before the step and may still run after it has started. */
function* unsettledBefore(step: Step, sorted: readonly Step[]): Iterable<Step> {
  for (const [from, to] of gaps(step.settled, step.position))
    for (let at = indexFor(sorted, from); (sorted[at]?.position ?? to) < to; at++) yield sorted[at] as Step;
}

function overlap(a: Step, b: Step): boolean {
  const level = commonLevel(a, b);
  return level.passesOverlap || canBothRun(stepIn(level, a) as Step, stepIn(level, b) as Step);
}
