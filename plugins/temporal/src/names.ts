import type { InboxMessage } from "@graph/runtime";
import type { Batch, Briefing, Handover, Order, Outcome, Past, Rest, RunKey } from "@graph/runtime/driver";
import type { CodeRef } from "@graph/spec/plan";

// What clients, workflows and workers call each other by. Histories hold these names, so they never change.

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

/** Storing a step must not wait behind model calls, so it has a queue and slots of its own. */
export const storeQueueOf = (taskQueue: string): string => `${taskQueue}-store`;

/** `briefing` comes first: that is how the codec knows to add `past`, which so stays out of the history. */
export interface Opened {
  briefing: Briefing;
  heartbeatMs: number;
  reducers: (CodeRef & { source: string })[];
  past?: Past;
}

export interface LocalActivities {
  open(run: RunKey, now: number): Promise<Opened | Rest>;
}

export interface StoreActivities {
  store(run: RunKey, batches: readonly Batch[]): Promise<void>;
  inbox(run: RunKey, after: number): Promise<InboxMessage[]>;
  postCancel(run: RunKey): Promise<void>;
}

export interface WorkActivities {
  work(order: Order): Promise<Outcome>;
}
