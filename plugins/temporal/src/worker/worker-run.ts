import type { Store } from "@graph/runtime";
import type { Progress, WorkInput, WorkResult } from "../protocol.ts";
import { storeBatches } from "./batches.ts";
import type { Replica } from "./replica.ts";
import { RequestQueue, type WorkflowClient } from "./request-queue.ts";

/** One run on one worker: its replica, kept up with what the workflow sends, and the requests of its jobs. */
export class WorkerRun {
  readonly replica: Replica;
  readonly #store: Store;
  readonly #id: string;
  /** By the workflow's run id. */
  readonly #queues = new Map<string, RequestQueue>();
  #advancing: Promise<unknown> = Promise.resolve();

  constructor(store: Store, id: string, replica: Replica) {
    this.replica = replica;
    this.#store = store;
    this.#id = id;
  }

  get position(): number {
    return this.replica.position;
  }

  /** Stores the batches that came with a message, and brings the replica to the message's position. */
  advance(progress: Progress): Promise<void> {
    const advanced = this.#advancing.then(() => this.#advance(progress));
    this.#advancing = advanced.catch(() => {});
    return advanced;
  }

  async work(input: WorkInput, workflow: WorkflowClient, signal: AbortSignal): Promise<WorkResult> {
    const queue = this.#queues.get(workflow.runId) ?? new RequestQueue(this, workflow);
    this.#queues.set(workflow.runId, queue);
    let isRunning = true;
    const channel = queue.channelFor(input.ticket, () => isRunning);
    const outcome = await this.replica.work(input, channel, signal);
    isRunning = false;
    return { ...outcome, stored: this.position };
  }

  async #advance({ position, unstored }: Progress): Promise<void> {
    const { replica } = this;
    const { length, access } = replica;
    if (position > length) {
      const missing = unstored.filter(({ after, events }) => after + events.length > length);
      await storeBatches(this.#store, this.#id, access, missing);
      const followOn = missing[0]?.after === length;
      replica.add(followOn ? missing.flatMap(({ events }) => events) : await access.events(length));
    }
    replica.applyUpTo(position);
  }
}
