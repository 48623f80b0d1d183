import type { Visit } from "../scheduler/run.ts";

interface Holder {
  isRunning(): boolean;
  readInbox(): Promise<void>;
  /** Does nothing if the visit is over. */
  timeOut(visit: Visit): void;
  mayPause(): void;
}

/** Reads the inbox before a wait times out: an answer or a signal that was posted in time may not have been noticed. */
export class OverdueWaits {
  readonly #holder: Holder;
  readonly #visits = new Set<Visit>();

  constructor(holder: Holder) {
    this.#holder = holder;
  }

  get isReading(): boolean {
    return this.#visits.size > 0;
  }

  add(visit: Visit): void {
    const wasReading = this.isReading;
    this.#visits.add(visit);
    if (!wasReading) void this.#timeOutAll();
  }

  /** One read serves all that were due when it began. */
  async #timeOutAll(): Promise<void> {
    while (this.isReading && this.#holder.isRunning()) {
      const visits = [...this.#visits];
      await this.#holder.readInbox();
      for (const visit of visits) {
        this.#visits.delete(visit);
        this.#holder.timeOut(visit);
      }
    }
    this.#holder.mayPause();
  }
}
