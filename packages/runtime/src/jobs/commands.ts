import type { Job } from "./job.ts";

/** A command that was stopped takes a moment to end. Neither a later command nor the run's end may overtake it. */
export class Commands {
  readonly #running = new Map<Job, Promise<unknown>>();

  track<T>(command: Promise<T>, job: Job): Promise<T> {
    this.#running.set(
      job,
      command.catch(() => {}).then(() => this.#running.delete(job)),
    );
    return command;
  }

  /** Resolves once those that were stopped have ended. */
  stopped(): Promise<unknown> {
    return Promise.all(Array.from(this.#running, ([job, ended]) => job.isLive || ended));
  }

  close(): Promise<unknown> {
    return this.stopped();
  }
}
