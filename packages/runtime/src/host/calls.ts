import { GraphError, messageOf } from "@graph/spec/errors";
import type { Listener } from "../events.ts";
import type { Store } from "../extensions/store.ts";
import { type RunResult, withoutCredentials } from "../result.ts";
import type { DriveOptions } from "../runs/options.ts";

export type Call = (options: Pick<DriveOptions, "onEvent">) => Promise<RunResult | undefined>;

/** A host's calls on the runtime that are in progress. They outlast whoever asked for them. */
export class Calls {
  isClosed = false;
  readonly #most: number;
  readonly warn: (message: string) => void;
  readonly #store: Store;
  #active = 0;

  constructor(most: number, warn: (message: string) => void, store: Store) {
    this.#store = store;
    this.#most = most;
    this.warn = warn;
  }

  get isFull(): boolean {
    return this.#active >= this.#most;
  }

  assertRoom(): void {
    if (this.isClosed) throw new GraphError("closed", "This process is stopping. Try again soon.");
    if (!this.isFull) return;
    throw new GraphError(
      "too-many-runs",
      `This process is at its limit of ${this.#most} runs at once. Try again soon.`,
    );
  }

  /**
   * Resolves once the run has stored something or the call is over, and rejects if the call is refused.
   * `done` gives the result without its credentials, or undefined if the call has none or was interrupted.
   */
  begin(id: string, call: Call, heard?: Listener): Promise<{ done: Promise<RunResult | undefined> }> {
    this.#active++;
    return new Promise((resolve, reject) => {
      let hasBegun = false;
      const onEvent: Listener = (event, run) => {
        if (!hasBegun && event.event !== "warning") {
          hasBegun = true;
          queueMicrotask(() => resolve({ done }));
        }
        return heard?.(event, run);
      };
      const done: Promise<RunResult | undefined> = call({ onEvent })
        .then(
          (result) => result && withoutCredentials(result),
          async (error: unknown) => {
            if (!hasBegun) reject(error);
            else if (!this.isClosed && !(await this.#wasErased(id, error)))
              this.warn(`Run "${id}" was interrupted: ${messageOf(error)}`);
            return undefined;
          },
        )
        .finally(() => {
          this.#active--;
          resolve({ done });
        });
    });
  }

  /** To its holder, an erasure looks like a takeover. But it was asked for, and nobody will finish the run. */
  async #wasErased(id: string, error: unknown): Promise<boolean> {
    if (!GraphError.is(error) || !["lease-lost", "unknown-run"].includes(error.code)) return false;
    try {
      return !(await this.#store.get(id));
    } catch {
      return false;
    }
  }
}
