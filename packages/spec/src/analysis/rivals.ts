import type { Level, Step } from "./flow.ts";
import type { Spans } from "./spans.ts";

/** The node that sends to this step, if only one does. */
export function soleSender({ incoming }: Step): Step | undefined {
  const sender = incoming[0]?.way.step;
  return sender?.node && incoming.every(({ way }) => way.step === sender) ? sender : undefined;
}

/**
 * For the first step of a branch, the earlier branches of the same choice, which cannot run in its pass.
 * `canBothRun` would find as much, but pair by pair. Ask about a level's steps in order.
 */
export function rivalFinder({ steps }: Level): (index: number, chooser: Step) => Spans {
  /** By chooser: the index of the first step after it that may be reached without it. */
  const reach = new Map<Step, number>();
  const indexes = new Map(steps.map((step, index) => [step, index]));
  return (index, chooser) => {
    const { incoming } = steps[index] as Step;
    if (chooser.repeats || incoming.some(({ way }) => way.links.length > 1)) return [];
    const isBehind = (step: Step): boolean =>
      step.incoming.every(({ way }) => way.step.position >= chooser.position);
    let end = reach.get(chooser) ?? (indexes.get(chooser) as number) + 1;
    while (end < index && isBehind(steps[end] as Step)) end++;
    reach.set(chooser, end);
    return [[chooser.position + 1, (steps[end] as Step).first]];
  };
}
