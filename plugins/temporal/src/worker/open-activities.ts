import { CompleteAsyncError, type Info } from "@temporalio/activity";
import {
  ActivityNotFoundError,
  type Client,
  defaultPayloadConverter,
  WorkflowNotFoundError,
} from "@temporalio/client";
import { STATUS } from "../connection.ts";
import type { WorkResult } from "../protocol.ts";
import type { ActivityId, HeartbeatThread } from "./heartbeat-thread.ts";
import { outcomeOfFault, patiently } from "./patience.ts";

// After an outage, Temporal times out the activities of workers that are alive, and refuses their results. So an
// activity's retries do no work: they only keep it open. Its first worker sends heartbeats and the result by the
// activity's id, which serves for any attempt. The work is lost only when a whole retry has heard nothing.

/** A cancel reaches an activity only in the answer to a heartbeat. */
export const HEARTBEAT_EVERY_MS = 500;
const CALL_TIMEOUT_MS = 10_000;
/** How long a worker that is stopping waits for an outage to end, with a result in hand. */
const LAST_DELIVERY_MS = 60_000;
/** What a retry leaves as the activity's heartbeat details. The first worker's next heartbeat clears it. */
const UNANSWERED = "unanswered";

interface Open {
  id: ActivityId;
  stop: AbortController;
  /** When the last heartbeat was sent. Infinity while it has no answer. */
  beatAt: number;
  /** Temporal no longer waits for it. */
  isClosed: boolean;
}

/** The work that one worker has taken, until Temporal has its results. */
export class OpenActivities {
  readonly #client: Client;
  readonly #thread: HeartbeatThread;
  readonly #open = new Set<Open>();
  readonly #deliveries = new Set<Promise<void>>();
  /** By the workflow's run id, while Temporal is being asked. */
  readonly #pending = new Map<string, Promise<Set<string>>>();
  /** When the grace of a shutdown ran out. */
  #stoppedAt = Infinity;

  constructor(client: Client, thread: HeartbeatThread) {
    this.#client = client;
    this.#thread = thread;
  }

  /** The body of an activity. Its slot is free once `work` has ended, since a retry may need that to take the result. */
  async run(info: Info, work: (signal: AbortSignal) => Promise<WorkResult>): Promise<WorkResult> {
    if (info.attempt > 1) return this.#keepOpen(info);
    const { workflowId = "", runId = "" } = info.workflowExecution ?? {};
    const id = { workflowId, runId, activityId: info.activityId };
    const open: Open = { id, stop: new AbortController(), beatAt: performance.now(), isClosed: false };
    const { signal } = open.stop;
    if (this.#stoppedAt < Infinity) open.stop.abort();
    this.#open.add(open);
    this.#thread.add(id);
    let result: WorkResult;
    try {
      // A worker that was blocked may only now see work that has since gone to another.
      if (Date.now() - info.currentAttemptScheduledTimestampMs > (info.heartbeatTimeoutMs ?? Infinity))
        await patiently(
          () => this.#beat(open),
          () => !signal.aborted,
        );
      result = await work(signal);
    } catch (error) {
      result = signal.aborted ? { kind: "dropped" } : outcomeOfFault(error);
    }
    const delivery = this.#deliver(open, result).finally(() => this.#deliveries.delete(delivery));
    this.#deliveries.add(delivery);
    throw new CompleteAsyncError();
  }

  /** Call it every `HEARTBEAT_EVERY_MS`. */
  beat(): void {
    this.#thread.tick();
    const now = performance.now();
    for (const open of this.#open) {
      if (now - open.beatAt < HEARTBEAT_EVERY_MS / 2) continue;
      open.beatAt = Infinity;
      this.#beat(open)
        .catch(() => {})
        .finally(() => {
          open.beatAt = now;
        });
    }
  }

  /** Hands back the work that is left. */
  stop(): void {
    this.#stoppedAt = performance.now();
    for (const { stop } of this.#open) stop.abort();
  }

  async delivered(): Promise<void> {
    await Promise.all(this.#deliveries);
  }

  async #keepOpen({ heartbeatDetails, taskToken }: Info): Promise<WorkResult> {
    if (heartbeatDetails === UNANSWERED) return { kind: "lost", reason: "Its worker fell silent." };
    const { workflowService, options } = this.#client;
    const details = { payloads: [defaultPayloadConverter.toPayload(UNANSWERED)] };
    const request = { namespace: options.namespace, taskToken, details };
    // If this fails, the next retry asks in its turn.
    await this.#inTime(() => workflowService.recordActivityTaskHeartbeat(request)).catch(() => {});
    throw new CompleteAsyncError();
  }

  /** Not through the client's own call, whose codec needs the store. */
  async #beat(open: Open): Promise<void> {
    const { workflowService, options } = this.#client;
    try {
      const request = { namespace: options.namespace, ...open.id };
      const reply = await this.#inTime(() => workflowService.recordActivityTaskHeartbeatById(request));
      if (reply.cancelRequested) open.stop.abort();
    } catch (error) {
      if ((error as { code?: number }).code !== STATUS.notFound) throw error;
      if (this.#open.has(open)) await this.#checkClosed(open);
    }
  }

  async #deliver(open: Open, result: WorkResult): Promise<void> {
    const patienceMs = result.kind === "result" || result.kind === "failure" ? LAST_DELIVERY_MS : 0;
    const isWanted = (): boolean => !open.isClosed && performance.now() < this.#stoppedAt + patienceMs;
    const complete = (value: WorkResult): Promise<void> =>
      patiently(async () => {
        try {
          await this.#inTime(() => this.#client.activity.complete(open.id, value));
        } catch (error) {
          if (error instanceof ActivityNotFoundError) await this.#checkClosed(open);
          throw error;
        }
      }, isWanted);
    try {
      await complete(result);
    } catch (error) {
      // If this fails too, the heartbeats end, and so the work counts as lost.
      if (isWanted()) await complete(outcomeOfFault(error)).catch(() => {});
    }
    this.#open.delete(open);
    this.#thread.delete(open.id);
  }

  /** Temporal also says "not found" between two attempts. */
  async #checkClosed(open: Open): Promise<void> {
    const { runId, activityId } = open.id;
    const pending =
      this.#pending.get(runId) ?? this.#pendingIn(open.id).finally(() => this.#pending.delete(runId));
    const isShared = this.#pending.has(runId);
    this.#pending.set(runId, pending);
    // An answer that was asked for earlier may be from before this activity.
    if ((await pending).has(activityId) || (isShared && (await this.#pendingIn(open.id)).has(activityId)))
      return;
    open.isClosed = true;
    open.stop.abort();
  }

  async #pendingIn({ workflowId, runId }: ActivityId): Promise<Set<string>> {
    try {
      const { status, raw } = await this.#inTime(() =>
        this.#client.workflow.getHandle(workflowId, runId).describe(),
      );
      const pending = status.name === "RUNNING" ? (raw.pendingActivities ?? []) : [];
      return new Set(pending.map(({ activityId }) => activityId ?? ""));
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return new Set();
      throw error;
    }
  }

  #inTime<T>(call: () => Promise<T>): Promise<T> {
    return this.#client.withDeadline(Date.now() + CALL_TIMEOUT_MS, call);
  }
}
