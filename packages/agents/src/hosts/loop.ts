import { messageOf } from "@graph/spec/errors";

const EVERY_MS = 1000;

/** Does its work every second, and sooner when it is woken, but never twice at once. */
export class Loop {
  /** Why the work last failed, until it succeeds. */
  problem: string | undefined;
  readonly ended: Promise<void>;
  #isDue = true;
  #stopWaiting = (): void => {};

  constructor(work: () => Promise<void>, signal: AbortSignal, onProblem: (problem: string) => void) {
    signal.addEventListener("abort", () => this.#stopWaiting());
    this.ended = Promise.resolve().then(async () => {
      while (!signal.aborted) {
        this.#isDue = false;
        try {
          await work();
          this.problem = undefined;
        } catch (error) {
          if (signal.aborted) return;
          if (this.problem === undefined) onProblem(messageOf(error));
          this.problem = messageOf(error);
          this.#isDue = false;
        }
        if (!this.#isDue && !signal.aborted) await this.#wait();
      }
    });
  }

  wake(): void {
    this.#isDue = true;
    this.#stopWaiting();
  }

  #wait(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, EVERY_MS);
      this.#stopWaiting = () => resolve(clearTimeout(timer));
    });
  }
}
