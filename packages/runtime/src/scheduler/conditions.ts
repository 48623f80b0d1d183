import type { Fact } from "../events.ts";
import { fail } from "./failing.ts";
import { succeed } from "./finishing.ts";
import { NO_CHANGES, type Visit } from "./run.ts";
import { admit, chargeVisit, noteStart } from "./starting.ts";

/** The visit's `when` has been worked out: it goes on to its work, is passed over, or fails. */
export function decide(visit: Visit, { holds, error }: Fact & { event: "condition" }): void {
  visit.phase = "idle";
  if (error) {
    noteStart(visit);
    fail(visit, error, true);
    return;
  }
  visit.isUndecided = false;
  if (holds) {
    admit(visit);
    return;
  }
  noteStart(visit);
  visit.refusal = chargeVisit(visit, 0);
  if (visit.refusal) {
    fail(visit, visit.refusal, true);
    return;
  }
  const { node, frame, count } = visit;
  const history = node.index >= 0 ? frame.historyOf(node) : undefined;
  // A reset since the visit began has taken it out of the count already.
  if (history?.started === count) history.passedOver++;
  visit.isPassedOver = true;
  visit.skipped = `${node.plan.when?.replace(/\s+/g, " ")} does not hold`;
  succeed(visit, null, NO_CHANGES, true);
}
