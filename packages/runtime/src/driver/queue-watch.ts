import type { Job } from "../jobs/job.ts";
import type { Visit } from "../scheduler/run.ts";

interface Count {
  jobs: number;
  queued: number;
}

/** The visit and those around it that have a timeout on their work. */
export function timedAround(from: Visit): Visit[] {
  const timed: Visit[] = [];
  for (let visit: Visit | undefined = from; visit; visit = visit.parent)
    if (visit.node.plan.timeout !== undefined && !visit.node.features.waits) timed.push(visit);
  return timed;
}

/** Finds when all the work in a visit with a timeout waits for a slot, since that time is not the visit's own. */
export class QueueWatch {
  readonly #report: (visit: Visit, isQueued: boolean) => void;
  readonly #jobs = new Map<Job, Count & { timed: Visit[] }>();
  readonly #counts = new Map<Visit, Count>();
  readonly #changed = new Set<Visit>();

  constructor(report: (visit: Visit, isQueued: boolean) => void) {
    this.#report = report;
  }

  add(job: Job): void {
    const timed = timedAround(job.visit);
    if (timed.length === 0) return;
    this.#jobs.set(job, { timed, jobs: 0, queued: 0 });
    this.update(job);
  }

  /** A job that waits for a graph that it has called is no work: the jobs inside that graph are. */
  update(job: Job): void {
    const isActive = this.#jobs.has(job) && !job.isParked;
    this.#set(job, { jobs: Number(isActive), queued: Number(isActive && job.isQueued) });
  }

  remove(job: Job): void {
    this.#set(job, { jobs: 0, queued: 0 });
    this.#jobs.delete(job);
  }

  #set(job: Job, { jobs, queued }: Count): void {
    const watched = this.#jobs.get(job);
    if (!watched || (watched.jobs === jobs && watched.queued === queued)) return;
    this.#count(watched.timed, jobs - watched.jobs, queued - watched.queued);
    Object.assign(watched, { jobs, queued });
  }

  #count(timed: readonly Visit[], jobs: number, queued: number): void {
    // A moment later, so that a slot which is given at once is not journalled as a wait.
    if (this.#changed.size === 0) Promise.resolve().then(() => this.#tell());
    for (const visit of timed) {
      const count = this.#counts.get(visit) ?? { jobs: 0, queued: 0 };
      count.jobs += jobs;
      count.queued += queued;
      if (count.jobs > 0) this.#counts.set(visit, count);
      else this.#counts.delete(visit);
      this.#changed.add(visit);
    }
  }

  #tell(): void {
    for (const visit of this.#changed) {
      this.#changed.delete(visit);
      const count = this.#counts.get(visit);
      const isQueued = count !== undefined && count.queued === count.jobs;
      const { timer, frozen } = visit;
      if (timer?.kind === "work" && !frozen && isQueued !== (timer.isQueued ?? false))
        this.#report(visit, isQueued);
    }
  }
}
