import type { Limits } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import { lowered } from "../scheduler/budget.ts";

/** The lowest of each limit that callers have given a run, as they started or resumed it. */
export function givenLimits(journal: readonly JournalEvent[]): Partial<Limits> | undefined {
  let limits: Partial<Limits> | undefined;
  for (const event of journal)
    if ((event.event === "run_start" || event.event === "run_resume") && event.limits)
      limits = lowered(limits ?? {}, event.limits);
  return limits;
}
