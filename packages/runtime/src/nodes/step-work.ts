import type { Change } from "../events.ts";
import type { Job } from "../jobs/job.ts";

/** What the function of a `context.step` does through its context. It runs only once, so this is stored with its result. */
export class StepWork {
  readonly calls: string[] = [];
  readonly writes: Change[] = [];
  readonly #job: Job;
  /** The steps that it is part of. */
  readonly #around: StepWork[];

  /** The steps of this job that the caller is inside. */
  static around(job: Job): StepWork[] {
    const step = job.services.extensions.platform.carried();
    return step instanceof StepWork && step.#job === job ? [step, ...step.#around] : [];
  }

  constructor(job: Job) {
    this.#job = job;
    this.#around = StepWork.around(job);
  }

  run<T>(work: () => T | Promise<T>): Promise<T> {
    return this.#job.services.extensions.platform.carry(this, async () => work());
  }
}
