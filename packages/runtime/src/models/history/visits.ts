import type { Job } from "../../jobs/job.ts";
import type { Records } from "../../scheduler/records.ts";
import { NO_PAST, type Past } from "../fitting/dialogue.ts";
import { type Memory, recall } from "../fitting/memory.ts";
import { entryAt, placeOf, recordedTurns, resultCutter } from "../transcript.ts";

/** A resident node's earlier visits, after the history that it reads, if any. Each takes two entries: its prompt, and the rest. */
export function earlierVisits(job: Job, keepLast: number = Infinity, before: Past = NO_PAST): Past {
  const { frame, node } = job.visit;
  const visits = frame.historyOf(node).exchanges ?? [];
  const first = Math.max(0, visits.length - keepLast);
  const entryOf = (visit: number): number => entryAt(before.end) + 2 * visit;
  return {
    start: before === NO_PAST ? placeOf(entryOf(first)) : before.start,
    end: placeOf(entryOf(visits.length)),
    extent: before.extent,
    pinned: before.pinned,
    question: () => before.question?.(),
    turns(from) {
      const visit = Math.max(first, Math.floor((entryAt(from) - entryOf(0)) / 2));
      const own = visits
        .slice(visit)
        .flatMap((records, at) => recordedTurns(records, "", resultCutter(job), entryOf(visit + at)));
      return [...(from < before.end ? before.turns(from) : []), ...own];
    },
    memory(to) {
      let memory: Memory = {};
      // The visit that made the latest fit is still sent in part, so this reads no more than the request does.
      for (let visit = visits.length - 1; visit >= first && !memory.fit; visit--)
        memory = { ...recall(visits[visit] as Records, "", placeOf(entryOf(visit))).get(to), ...memory };
      return { ...before.memory?.(to), ...memory };
    },
  };
}
