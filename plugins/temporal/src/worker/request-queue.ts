import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Progress, Replies, Requests } from "../protocol.ts";
import type { WorkReply } from "../work.ts";
import { patiently } from "./patience.ts";
import type { DriverChannel } from "./worker-job.ts";

/** The workflow that started an activity. */
export interface WorkflowClient {
  /** Temporal's run id, which changes when the workflow continues as new. */
  runId: string;
  /** Asking again with the same `id` only gives the same replies. */
  ask(requests: Requests, id: string): Promise<Replies>;
  isDecided(ticket: number, slot: number): Promise<boolean>;
}

/** The worker's copy of the run, which must have applied the events in a reply before a job gets that reply. */
interface Journal {
  readonly position: number;
  advance(progress: Progress): Promise<void>;
}

interface Waiting {
  request: Requests["asked"][number];
  isNeeded(): boolean;
  resolve(reply: WorkReply): void;
  reject(error: unknown): void;
}

/** Long enough for the job to end or to ask something else, either of which saves one update in four. */
const TELL_DELAY_MS = 20;
const FIRST_POLL_MS = 25;
const LONGEST_POLL_MS = 200;

/** Sends the requests of one worker's jobs to one workflow: in order, one update at a time, and together where it can. */
export class RequestQueue {
  readonly #journal: Journal;
  readonly #workflow: WorkflowClient;
  #waiting: Waiting[] = [];
  #isSending = false;

  constructor(journal: Journal, workflow: WorkflowClient) {
    this.#journal = journal;
    this.#workflow = workflow;
  }

  channelFor(ticket: number, isRunning: () => boolean): DriverChannel {
    return {
      ask: (request) =>
        new Promise((resolve, reject) => {
          this.#waiting.push({ request: { ...request, ticket }, isNeeded: isRunning, resolve, reject });
          setImmediate(() => this.#send());
        }),
      tell: (request) =>
        new Promise((resolve, reject) => {
          const waiting = { request: { ...request, ticket }, isNeeded: isRunning, resolve, reject };
          this.#waiting.push(waiting);
          setTimeout(() => this.#waiting.includes(waiting) && this.#send(), TELL_DELAY_MS);
        }),
      waitForSlot: (slot, signal) => this.#waitForSlot(ticket, slot, signal),
    };
  }

  /** By query, which adds nothing to the history. If the query fails, asking for the slot again will say why. */
  async #waitForSlot(ticket: number, slot: number, signal: AbortSignal): Promise<void> {
    for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS)) {
      await sleep(pollMs, undefined, { signal }).catch(() => signal.throwIfAborted());
      if (await this.#workflow.isDecided(ticket, slot).catch(() => true)) return;
    }
  }

  async #send(): Promise<void> {
    if (this.#isSending) return;
    const taken = this.#waiting.filter(({ isNeeded }) => isNeeded());
    this.#waiting = [];
    if (taken.length === 0) return;
    this.#isSending = true;
    try {
      const asked = taken.map(({ request }) => request);
      const [requests, id] = [{ stored: this.#journal.position, asked }, randomUUID()];
      const isNeeded = (): boolean => taken.some((each) => each.isNeeded());
      const { verdicts, ...progress } = await patiently(() => this.#workflow.ask(requests, id), isNeeded);
      await patiently(() => this.#journal.advance(progress), isNeeded);
      for (const [index, { resolve }] of taken.entries()) resolve(verdicts[index] ?? "stale");
    } catch (error) {
      for (const { reject } of taken) reject(error);
    }
    this.#isSending = false;
    setImmediate(() => this.#send());
  }
}
