import type { Listener, RunResult } from "@graph/runtime";
import { withoutCredentials } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { type Feed, Hold } from "./feed.ts";

export type Work = (hooks: { onEvent: Listener }) => Promise<RunResult | undefined>;

export interface Begun {
  id: string;
  /** Resolves once this process has let go of the run. Undefined: it never had it. */
  done: Promise<RunResult | undefined>;
}

const stopping = (id?: string): GraphError =>
  new GraphError("closed", `The server is stopping.${id ? ` Run "${id}" goes on once a server is up.` : ""}`);

/** The calls on the runtime that are in progress. They belong to the server, and outlast the request that made them. */
export class Calls {
  readonly most: number;
  readonly #feed: Feed;
  readonly #warn: (message: string) => void;
  #active = 0;
  #isClosed = false;

  constructor(feed: Feed, most: number, warn: (message: string) => void) {
    this.#feed = feed;
    this.most = most;
    this.#warn = warn;
  }

  get isFull(): boolean {
    return this.#active >= this.most;
  }

  /** Resolves once the run has stored something or the call is over, and rejects if the call is refused. */
  async begin(id: string, work: Work, { isExempt = false } = {}): Promise<Begun> {
    if (this.#isClosed) throw stopping();
    if (this.isFull && !isExempt)
      throw new GraphError(
        "too-many-runs",
        `The server is at its limit of ${this.most} runs at once. Try again soon.`,
      );
    this.#active++;
    const hold = new Hold();
    return new Promise((resolve, reject) => {
      let hasBegun = false;
      const onEvent: Listener = (event, { position }) => {
        this.#feed.publish(id, hold, event, position);
        if (hasBegun || event.event === "warning") return;
        hasBegun = true;
        queueMicrotask(() => resolve({ id, done }));
      };
      const done = work({ onEvent })
        .then((result) => result && withoutCredentials(result))
        .finally(() => {
          this.#active--;
          this.#feed.release(id, hold);
        });
      done.then(
        () => resolve({ id, done }),
        (error) => {
          if (!hasBegun) reject(error);
          else if (!this.#isClosed) this.#warn(`Run "${id}" was interrupted: ${messageOf(error)}`);
        },
      );
    });
  }

  /** Waits until the run ends or pauses, in whichever process. */
  async rested({ id, done }: Begun, signal?: AbortSignal): Promise<RunResult | undefined> {
    // After a fault of the store or a lost lease, the run is taken up again.
    const result = await done.catch(() => undefined);
    if (result && result.status !== "running") return result;
    const batches = this.#feed.read(id, { signal });
    for (;;) {
      const { done: isOver, value } = await batches.next();
      if (isOver && value === undefined) throw stopping(id);
      if (isOver) return undefined;
    }
  }

  close(): void {
    this.#isClosed = true;
  }
}
