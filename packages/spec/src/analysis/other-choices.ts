import type { Level, Step } from "./flow.ts";
import type { Ranges } from "./ranges.ts";

/** The node that sends to this step, if only one does. */
export function onlySender({ incoming }: Step): Step | undefined {
  const sender = incoming[0]?.exit.step;
  return sender?.node && incoming.every(({ exit }) => exit.step === sender) ? sender : undefined;
}

/**
 * Makes a function that, for the first step of one choice's branch, gives the branches of the same node's other
 * choices that come before it. Those cannot run in its pass. `canBothRun` would find the same, but pair by pair,
 * which is quadratic in the number of choices. Ask about a level's steps in order.
 */
export function otherChoicesFinder({ steps }: Level): (index: number, chooser: Step) => Ranges {
  /** For each node that chooses: the index of the first step after it that can be reached without going through it. */
  const branchesEnd = new Map<Step, number>();
  const indexes = new Map(steps.map((step, index) => [step, index]));
  return (index, chooser) => {
    const { incoming } = steps[index] as Step;
    if (chooser.repeats || incoming.some(({ exit }) => exit.edges.length > 1)) return [];
    const isInBranch = (step: Step): boolean =>
      step.incoming.every(({ exit }) => exit.step.position >= chooser.position);
    let end = branchesEnd.get(chooser) ?? (indexes.get(chooser) as number) + 1;
    while (end < index && isInBranch(steps[end] as Step)) end++;
    branchesEnd.set(chooser, end);
    return [[chooser.position + 1, (steps[end] as Step).first]];
  };
}
