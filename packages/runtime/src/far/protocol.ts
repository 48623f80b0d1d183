import type { ErrorInfo } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import type { CodeRef, Plan } from "@graph/spec/plan";
import type { JournalEvent, VisitRecord } from "../events.ts";
import type { InboxMessage, RunChanges, StoredRun, ThreadEntry } from "../extensions/store.ts";
import type { Job, Opening } from "../jobs/job.ts";
import type { MockScript } from "../mock/script.ts";
import type { ResumeChanges } from "../runs/changes.ts";

// What a run's holder and its workers tell each other. All of it is JSON.

/** An id may be used again once its run is pruned. */
export type RunKey = Pick<StoredRun, "id" | "createdAt">;

/** Steps that the holder has taken. Anyone may store them, any number of times. */
export interface Batch {
  /** How many events come before them. */
  after: number;
  events: readonly JournalEvent[];
  changes?: RunChanges;
}

/** Nothing is to be done until there is a message, or `wakeAt` has come. */
export interface Rest {
  hasEnded: boolean;
  wakeAt?: number;
}

/** A run that is due, as it stands after `length` events. */
export interface Briefing {
  run: RunKey;
  length: number;
  inbox: InboxMessage[];
  changes: ResumeChanges;
  /** The mock script, as version 1 spells it. */
  script?: MockScript;
  longestSleepMs: number;
  /** The custom reducers, each with the path of its file. The scheduler calls them, so the holder needs their code. */
  reducers: (CodeRef & { path: string })[];
}

/** The bulk of a run, which never changes once it is stored. */
export interface Past {
  plan: Plan;
  planHash: string;
  thread?: string;
  carried: readonly ThreadEntry[];
  journal: readonly JournalEvent[];
}

/**
 * What a holder tells the next: which tasks can do nothing until one of their calls is answered. Without it the next
 * would ask a worker about each, and with thousands of them would have to move again before it had asked about all.
 */
export type Handover = [task: number, calls: string[]][];

/** Where the run stands, with the steps up to there that the store may still lack. */
export interface Progress {
  position: number;
  unstored: readonly Batch[];
}

/** One attempt at a visit's work. */
export interface Order extends Progress {
  run: RunKey;
  /** Names the attempt. Once it is over, whatever is asked in its name is stale. */
  ticket: number;
  node: string;
  task: number;
  epoch: number;
  /** How many of its node's mock answers are used. */
  scriptAt: number;
}

export type Question =
  /** A worker has begun. It says so only where a timeout counts from then. */
  | { kind: "begin" }
  | { kind: "record"; record: VisitRecord }
  /** Asks for a slot. Asked again, it only gives the verdict. */
  | { kind: "admit"; slot: number; opening?: Opening }
  | { kind: "release"; slot: number }
  /** It stands only if the balances that it was worked out from still do. */
  | { kind: "charge"; seen: [account: string, balance: number][]; charged: Readonly<Record<string, number>> };

export interface Questions {
  /** The journal has at least this many events. */
  stored: number;
  asked: (Question & { ticket: number })[];
}

export type Verdict = "done" | "not-yet" | "stale" | { refused: ErrorInfo };

export interface Verdicts extends Progress {
  verdicts: Verdict[];
}

export type Ending =
  | ({ kind: "result"; value: Json } & Pick<Job, "writes" | "route" | "skipped" | "expands" | "scripted">)
  | { kind: "failure"; error: ErrorInfo; scripted?: number }
  /** It can do nothing until one of these calls has its answer, and is then run again. */
  | { kind: "parked"; calls: string[] }
  /** It was called off, or its worker is stopping. */
  | { kind: "dropped" }
  /** Its worker died, fell silent or could not reach the store. */
  | { kind: "lost"; reason: string };

export type Outcome = Ending & {
  stored?: number;
  /** When the work ended. */
  at?: number;
};
