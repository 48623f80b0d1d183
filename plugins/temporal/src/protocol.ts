import type { InboxMessage, JournalEvent, RunChanges } from "@graph/runtime";
import type {
  DueRun,
  Handover,
  IdleRun,
  RunData,
  RunKey,
  Work,
  WorkOutcome,
  WorkReply,
  WorkRequest,
} from "./work.ts";

// What clients, workflows and workers send each other. Histories hold these names and keys, so they never change.

export const WORKFLOW = "graphRun";
export const WAKE_SIGNAL = "wake";
export const ASK_UPDATE = "ask";
export const DECIDED_QUERY = "isDecided";

/** Of `WorkflowInput`, and of all that a workflow and its activities exchange. */
export const PROTOCOL_VERSION = 1;

export interface WorkflowInput extends RunKey {
  version: number;
  handover?: Handover;
}

export const workflowIdOf = ({ id, createdAt }: RunKey): string => `${id}@${createdAt}`;
export const runIdOf = (workflowId: string): string => workflowId.slice(0, workflowId.lastIndexOf("@"));

/** Storing a step must not wait behind model calls, so it has a task queue and slots of its own. */
export const storeQueueOf = (taskQueue: string): string => `${taskQueue}-store`;

/** Events that the workflow has decided on. Any worker may store them, any number of times. */
export interface Batch {
  /** How many events come before them. */
  after: number;
  events: readonly JournalEvent[];
  changes?: RunChanges;
}

/** Whether the run pauses or ends with this batch. */
export const isLast = (batch: Batch | undefined): boolean =>
  (batch?.changes?.progress?.status ?? "running") !== "running";

/** How long the journal is in the workflow's view, with the batches up to there that the store may still lack. */
export interface Progress {
  position: number;
  unstored: readonly Batch[];
}

export interface WorkInput extends Work, Progress {
  run: RunKey;
  /** Names the attempt within its workflow. */
  ticket: number;
}

export type WorkResult = WorkOutcome & {
  /** The store has at least this many events. */
  stored?: number;
  /** When the work ended. */
  at?: number;
};

/** The argument of `ASK_UPDATE`. */
export interface Requests {
  /** The store has at least this many events. */
  stored: number;
  asked: (WorkRequest & { ticket: number })[];
}

export interface Replies extends Progress {
  /** One for each of `asked`. */
  verdicts: WorkReply[];
}

export interface OpenedRun {
  /** Histories have it under this name. It must be the first key, by which the codec knows this payload. */
  briefing: DueRun;
  heartbeatMs: number;
  /** How long a timer that is late waits for results. Absent in histories of 0.1.0, which did not wait. */
  graceMs?: number;
  /** The codec adds these two on the way into the workflow, so they are never in the history. */
  data?: RunData;
  scheduleSource?: string;
}

/** What the thread `from` sends to a `ReducerAddress`. Both sides share `counts`, and wake each other by it. */
export type ReducerCall = { from: number; index: number; args: string; counts: Int32Array };
export type ReducerReply = { to: number; json?: string; error?: string };
/** The places in `counts`. */
export const [CALLS, REPLIES] = [0, 1];

export interface LocalActivities {
  open(run: RunKey, now: number, takeovers?: number): Promise<OpenedRun | IdleRun>;
}

export interface StoreActivities {
  store(run: RunKey, batches: readonly Batch[]): Promise<void>;
  inbox(run: RunKey, after: number): Promise<InboxMessage[]>;
  postCancel(run: RunKey): Promise<void>;
}

export interface WorkActivities {
  work(input: WorkInput): Promise<WorkResult>;
}
