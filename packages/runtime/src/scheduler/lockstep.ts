import type { ErrorInfo } from "@graph/spec/errors";
import { attemptAnew, halt } from "./failing.ts";
import { finishFrame } from "./finishing.ts";
import type { Frame } from "./frame.ts";
import type { Message } from "./mailroom.ts";
import type { Rounds } from "./rounds.ts";
import { visitNode } from "./starting.ts";

/** Applies a round's results once the last is in, and starts the next round once they are all applied. */
export function advanceRounds(frame: Frame, rounds: Rounds): void {
  if (frame.unfinished > 0) {
    if (rounds.heldCount + rounds.failures.length < frame.unfinished) return;
    if (rounds.failures.length > 0) failRound(frame, rounds);
    else for (const apply of rounds.release()) apply();
    return;
  }
  const { endsAtOutput } = rounds.options;
  const ready = endsAtOutput && rounds.hasOutput ? [] : rounds.ready();
  const isOver = endsAtOutput ? rounds.hasOutput : ready.length === 0;
  const error = isOver
    ? undefined
    : (overLimit(frame, rounds) ?? (ready.length === 0 ? stall(frame, rounds) : undefined));
  if (isOver || error) {
    finishFrame(frame, error);
    return;
  }
  const inboxes = rounds.open(ready);
  rounds.pausing = ready.filter(({ plan }) => plan.pause === "before").length;
  for (const [at, node] of ready.entries()) visitNode(frame, node, inboxes[at] as Message[]);
}

/** The run's error is the first in plan order, so it does not depend on which came first. */
function failRound({ run }: Frame, rounds: Rounds): void {
  const failures = rounds.failures.splice(0).sort((a, b) => a.visit.node.index - b.visit.node.index);
  halt(run, { status: "failed", error: failures[0]?.error }, () => {
    for (const { visit, error } of failures) attemptAnew(visit, error);
  });
}

/** A round is never cut short, so the last may take the run past `max_steps`. */
function overLimit({ run }: Frame, { number, options }: Rounds): ErrorInfo | undefined {
  const { maxSteps = Infinity } = run.limits;
  const code = "budget-exceeded";
  if (run.steps >= maxSteps)
    return {
      code,
      message: `The run has taken ${run.steps} steps, and max_steps is ${maxSteps}. Raise limits.max_steps.`,
    };
  if (number < (options.maxRounds ?? Infinity)) return undefined;
  return { code, message: `The graph has not ended after ${number} rounds. Give its loop a way out.` };
}

function stall(frame: Frame, rounds: Rounds): ErrorInfo {
  const ran = Object.keys(frame.collect(({ finished }) => finished || undefined));
  const waiting = rounds.waiting().map(([node, senders]) => `${node} still waiting on ${senders.join(", ")}`);
  const cause = waiting.length > 0 ? waiting.join("; ") : "No node holds a message";
  const message = `The run stalled before it reached an output. These ran: ${ran.join(", ")}. ${cause}.`;
  return { code: "stalled", message };
}
