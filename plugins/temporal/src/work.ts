import type { InboxMessage, JournalEvent, StoredRun } from "@graph/runtime";
import type { Job, Opening, ResumeChanges, ThreadEntry, VisitRecord } from "@graph/runtime/driver";
import type { ErrorInfo } from "@graph/spec/errors";
import type { Json, JsonObject } from "@graph/spec/json";
import type { CodeRef, MockScript, Plan } from "@graph/spec/plan";

// What a run's driver and its workers send each other. All of it is JSON that an executor may keep across an upgrade,
// so a key can be added, but not renamed.

/** The id alone is not enough, since it may be used again once its run is pruned. */
export type RunKey = Pick<StoredRun, "id" | "createdAt">;

/** A run with nothing to do until a message is posted to it, or `wakeAt` has come. */
export interface IdleRun {
  hasEnded: boolean;
  wakeAt?: number;
}

/** A run that has work to do, as it stands after `length` events. */
export interface DueRun {
  run: RunKey;
  length: number;
  inbox: InboxMessage[];
  changes: ResumeChanges;
  /** Its mock script, translated from its format's own. */
  script?: MockScript;
  longestSleepMs: number;
}

/** The large parts of a `DueRun`. They never change, so an executor can read them again and need not keep them. */
export interface RunData {
  plan: Plan;
  planHash: string;
  namespace: string;
  thread?: string;
  carried: readonly ThreadEntry[];
  journal: readonly JournalEvent[];
  /** The module of its format's schedule, if it has one. The driver needs that code. */
  scheduleUrl?: string;
  reducers: (CodeRef & ReducerAddress)[];
  /** The own checks of its schemas. */
  checks?: ({ place: string } & ReducerAddress)[];
}

/** Where another thread of the process that read a `RunData` can call one of its custom reducers. */
export type ReducerAddress = { channel: string; index: number };

/** Which visit a worker is to work on. */
export interface Work {
  node: string;
  task: number;
  epoch: number;
  /** How many of the node's mock answers are used. */
  scriptAt: number;
}

/** What a job on a worker asks of the run's driver. */
export type WorkRequest =
  /** Starts the visit's timeout. Sent only if it has one. */
  | { kind: "begin" }
  /** Stops or restarts that timeout, around a wait for a model's rate limit. */
  | { kind: "pace"; isWaiting: boolean }
  | { kind: "record"; record: VisitRecord }
  /** Asks for one of the `max_parallel` slots. Repeating it only reads the reply. */
  | { kind: "admit"; slot: number; opening?: Opening }
  | { kind: "release"; slot: number }
  /** Refused with "not-yet" unless the worker has `seen` as many charges as there are. Histories of 0.1.0 have their totals. */
  | { kind: "charge"; seen: number | [name: string, total: number][]; charged: JsonObject };

/** "stale": the attempt is over, and the worker is to stop. */
export type WorkReply = "done" | "not-yet" | "stale" | { refused: ErrorInfo };

/** How an attempt ended. */
export type WorkOutcome =
  | ({ kind: "result"; value: Json } & Pick<
      Job,
      "writes" | "route" | "skipped" | "expands" | "scripted" | "isMadeUp"
    >)
  | { kind: "failure"; error: ErrorInfo; scripted?: number }
  /** It waits for a person or a called graph, and runs again once one of these calls has its answer. */
  | { kind: "parked"; calls: string[] }
  /** It was cancelled, or its worker is shutting down. */
  | { kind: "dropped" }
  /** Its worker died, fell silent or could not reach the store. */
  | { kind: "lost"; reason: string };

/**
 * What one driver of a run passes to the next, by task, since the journal does not have it: the calls that the job is
 * parked on, and how many workers in a row it has lost.
 */
export type Handover = [task: number, calls: string[], losses?: number][];
