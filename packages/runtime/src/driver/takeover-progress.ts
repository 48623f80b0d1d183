import type { Fact } from "../events.ts";
import type { Job } from "../jobs/job.ts";
import type { Run, Visit } from "../scheduler/run.ts";

/** What the next holder would not have to do again. */
const FINISHED_WORK: ReadonlySet<string> = new Set<Fact["event"]>([
  "result",
  "failure",
  "expand",
  "model_reply",
  "tool_result",
  "step",
]);

/**
 * Tells when a run that was taken over has made progress: all the work that was cut off has got further. If any
 * progress would do, the other items of a map would cover for the one that kills each process.
 */
export class TakeoverProgress {
  readonly #run: Run;
  readonly #cutOff: Set<Visit>;

  constructor(run: Run) {
    this.#run = run;
    this.#cutOff = new Set([...run.visits.values()].filter(({ phase }) => phase === "working"));
  }

  /** `fact` has been applied. */
  isMadeBy(fact: Fact, jobOf: (visit: Visit) => Job | undefined): boolean {
    if (this.#run.status !== "running") return true;
    if (!FINISHED_WORK.has(fact.event) || !("task" in fact)) return false;
    this.#cutOff.delete(this.#run.visits.get(fact.task) as Visit);
    for (const visit of this.#cutOff) {
      const job = jobOf(visit);
      if (visit.phase === "working" && !visit.frozen && !job?.isParked && !job?.isQueued) return false;
      this.#cutOff.delete(visit);
    }
    return true;
  }
}
