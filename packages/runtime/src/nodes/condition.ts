import type { Visit } from "../scheduler/run.ts";

/** Whether the visit's `when` holds. In a dry run, no placeholder may lead to a `fail` or away from an output. */
export function holds(visit: Visit): boolean {
  const { when, features } = visit.node;
  const answer = when?.(visit) ?? true;
  return features.end && visit.madeUpReads > 0 ? features.end.fail === undefined : answer;
}
