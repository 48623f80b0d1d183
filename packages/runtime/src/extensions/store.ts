import type { Json, JsonObject } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";
import type { JournalEvent, LiveEvent, RunStatus } from "../events.ts";
import type { MemoryVersion, MemoryWrite, ThreadEntry } from "./writes.ts";

/** A store that needs no waiting may answer at once, which spares each step a turn of the event loop. */
export type Awaitable<T> = T | Promise<T>;

/**
 * Keeps runs. It gives back the JSON that it was given, with each object's keys in their order: a plan's hash and
 * the text of a prompt depend on that. It need not look inside an event, a message or a plan.
 * Each method is atomic, also between processes.
 */
export interface Store {
  readonly apiVersion: 2;
  /** Its absolute path, if it is a file. In a project's `.graph`, it moves with the graphs, which then keep their memory. */
  readonly file?: string;
  /** It keeps the very objects that it is given, so only texts are cut into chunks for it. */
  readonly sharesObjects?: boolean;

  /**
   * Stores a run with its first events, and its plan unless that hash is known.
   * Throws `run-exists`, `thread-busy`, `too-many-runs` or `claim-lost`.
   */
  create(run: NewRun, plan: Plan, events: readonly JournalEvent[], needs?: RunNeeds): Awaitable<Lease>;
  /** Undefined while a live holder has the run. Throws `unknown-run`. */
  acquire(id: string): Awaitable<Lease | undefined>;
  /**
   * Adds events and applies `changes`, or does nothing. Throws `lease-lost` unless `run` is the current lease and
   * the journal has `expectedLength` events, and `thread-busy` if a run would come alive on a thread that is taken.
   */
  append(
    run: Lease,
    expectedLength: number,
    events: readonly JournalEvent[],
    changes?: RunChanges,
  ): Awaitable<void>;
  release(run: Lease): Awaitable<void>;

  /**
   * Leaves a message for the holder. False if the run has had one with this key. Throws `unknown-run`.
   * The poster may die before it resumes a paused run, so one without an executor gets a `wakeAt` of `at` or earlier.
   */
  post(id: string, message: InboxMessage): Awaitable<boolean>;
  /** The run's messages in the order that they were posted, less the first `after`, which must add nothing to the cost. */
  inbox(id: string, after?: number): Awaitable<InboxMessage[]>;
  /**
   * Calls `notify` soon after a post to the run, from any process, until the lease is released. That includes a post
   * made just before this call, which the holder may have missed. Spare calls do no harm.
   */
  watch(run: Lease, notify: () => void): void;

  get(id: string): Awaitable<StoredRun | undefined>;
  /** Newest first, by `createdAt`. Of two with the same time, the one created later comes first. */
  list(filter?: RunQuery): Awaitable<StoredRun[]>;
  /**
   * The runs that a host should take up. They have no executor and no live holder, and are running, or paused with
   * `wakeAt <= now`. They come in order of `updatedAt` if running and `wakeAt` if paused, with ties in any fixed order.
   * `after` is the last run of the previous page. `next` is the earliest `wakeAt` of such a run that is still ahead.
   * Hosts call it all the time, so its cost must not grow with the runs that have ended or are not due.
   */
  due(query: DueQuery): Awaitable<{ runs: StoredRun[]; next?: number }>;
  /** The journal, less its first `after` events. With `limit`, the cost must not grow with the journal. */
  events(id: string, after?: number, limit?: number): Awaitable<JournalEvent[]>;
  plan(hash: string): Awaitable<Plan | undefined>;
  /**
   * Removes the held run with its journal and inbox, and the plan, chunks and outdated memory writes that nothing else
   * needs. Threads and memory stay.
   */
  remove(run: Lease): Awaitable<void>;

  /** As `append` does with `chunks`, for a caller that holds no lease. Throws `unknown-run`. */
  putChunks(id: string, chunks: Chunks): Awaitable<void>;
  /** Those of the chunks that the namespace has, and all their parts at any depth, in any order. */
  chunks(namespace: string, keys: readonly string[]): Awaitable<Pick<Chunk, "key" | "text">[]>;
  /** The `bytes` of a chunk, which `chunks` never reads. */
  bytes(namespace: string, key: string): Awaitable<Uint8Array | undefined>;
  /**
   * Stores a chunk without parts for no run, and keeps it up to the time `until`. That ends as soon as a run has it among
   * its `roots`.
   */
  upload(namespace: string, chunk: Chunk, until: number): Awaitable<void>;
  /** Ends the uploads of all namespaces with `until <= now`. A chunk that nothing else needs goes. */
  dropUploads(now: number): Awaitable<void>;

  /** Sends an event that is never stored to the run's followers. It may be lost. */
  announce?(id: string, live: Announced): void;
  /**
   * Calls `hear` soon after an append to the run, and with what is announced, from any process. Calls may be missed
   * or spare, so followers also poll. Gives the function that stops it.
   */
  follow?(id: string, hear: (live?: Announced) => void): () => void;

  /** A thread's first `length` turns, or all, less the first `after`. A turn never changes once it is stored. */
  thread(namespace: string, thread: string, length?: number, after?: number): Awaitable<Turn[]>;
  /**
   * Adds a turn that takes a thread back to its first `length`, if it has more, and then has `entry`, which refers to no
   * chunks. Throws `thread-busy` if the thread is taken, or has another number of turns than `threadLength`.
   */
  rewind(namespace: string, thread: string, length: number, turn?: Rewinding): Awaitable<void>;
  /** A memory now, or at the version `upTo` that a stored run needs, for a caller who knows the version `after`. */
  memory(namespace: string, graph: string, after?: number, upTo?: number): Awaitable<MemoryPage>;

  /** The threads that runs have been created on, the latest first, with ties in any fixed order. */
  threads(query?: ThreadQuery): Awaitable<StoredThread[]>;
  /**
   * Removes a thread with the runs, held or not, that have it as `thread` or `fromThread`. Without `thread`, it removes
   * all of the namespace but its usage, so that no budget starts afresh.
   * Erasing a thread must take time in proportion to the thread, since any user of a chat can ask for it.
   */
  erase(what: Erasure): Awaitable<Erased>;
  /** Leaves no byte of what has been removed in the store's own files, or rejects. It may rewrite them. */
  wipe?(): Awaitable<void>;

  /** Those of a kind that have not expired, in order of their keys. `after` is the last key of the previous page. */
  records(query: RecordQuery): Awaitable<StoredRecord[]>;
  /**
   * Writes a record, or with no `value` removes it, if the JSON text of its value is that of `expected`. One that is
   * absent or has expired has none. False if it differs.
   */
  swapRecord(record: StoredRecord, expected: Json | undefined, now: number): Awaitable<boolean>;

  /**
   * Makes the reservations in order, up to the first with which the namespace's `cost`, `unreported` and `reserved` from
   * the day `since` on would pass `maxCost` by more than 1e-9. One that it has already is replaced.
   */
  reserve(namespace: string, wanted: readonly CostReservation[], budget: CostBudget): Awaitable<Reserved>;
  /** Those that have not ended, in any order. */
  reservations(namespace: string): Awaitable<ReservationName[]>;
  /** Ends those that have not ended. The `cost` of one whose call was sent is added to `unreported`. `erase` does so too. */
  endReservations(namespace: string, names: readonly ReservationName[]): Awaitable<void>;
  /** One total for each key, in any order. `since` and `until` are days, both included. */
  usage(query?: { namespace?: string; since?: string; until?: string }): Awaitable<UsageTotal[]>;

  close(): Awaitable<void>;
}

export interface Announced {
  event: LiveEvent;
  /** How many events the journal had. */
  position: number;
}

/** The right to append to one run. */
export interface Lease {
  readonly id: string;
  readonly token: string;
}

export interface NewRun {
  id: string;
  graph: string;
  planHash: string;
  namespace: string;
  thread?: string;
  /** How many of the thread's entries the run began with. If `thread` now has another number, it is `thread-busy`. */
  threadLength: number;
  createdAt: number;
  /** The place that an `Executor` gave it. Absent if any process may hold it. */
  executor?: string;
  mode: "real" | "mock" | "dry";
  /** The graph's file, as an absolute path. */
  file?: string;
  forkOf?: string;
  /** A fork or a dry run takes no turn on a thread, but holds a copy of what this one had. */
  fromThread?: string;
}

export interface StoredRun extends NewRun {
  status: RunStatus;
  /** When its status last changed. */
  updatedAt: number;
  wakeAt?: number;
  /** How many events its journal has. */
  length: number;
  /** How often hosts have taken it over without progress. 0 at first. */
  takeovers: number;
  /** When the oldest question that is open for a person began. */
  waitingSince?: number;
  /** USD so far, 0 at first. Null once a model without a price has answered. */
  cost: number | null;
  /** How long it has worked so far, without pauses and downtime. 0 at first. */
  workedMs: number;
  /** How many model calls it has made, 0 at first. */
  modelCalls: number;
}

export interface RunChanges {
  /** Replaces all three. A run that is running or paused occupies its thread. */
  progress?: Pick<StoredRun, "status" | "updatedAt" | "wakeAt">;
  /** How many messages a holder that pauses has read. If the inbox has more, `wakeAt` is `updatedAt` or earlier. */
  inboxRead?: number;
  takeovers?: number;
  /** Null removes it. */
  waitingSince?: number | null;
  cost?: number | null;
  workedMs?: number;
  modelCalls?: number;
  /** Added to the totals of the run's namespace and graph, which outlast the run. */
  usage?: readonly UsageEntry[];
  /** The keys of the run's reservations whose calls are about to be sent. */
  sends?: readonly string[];
  /** The keys of those whose calls have ended. They are removed, since `usage` has what they took. */
  settles?: readonly string[];
  /** All its others end, as by `endReservations`. A call in `sends` is then not sent. */
  endsReservations?: boolean;
  /** As in `RunNeeds`, for a run that comes alive again. */
  maxLive?: number;
  /** Of a failed run that goes on. If its thread is taken, or has another number of entries, it is `thread-busy`. */
  threadLength?: number;
  /** Added to the run's thread. */
  thread?: ThreadEntry;
  /** The keys of the chunks that this entry refers to, which the thread keeps. The run has them already. */
  threadChunks?: readonly string[];
  /** Applied in order, in the run's namespace. */
  memory?: readonly StoredWrite[];
  chunks?: Chunks;
}

/** What a run's first events refer to. The store keeps it for as long as the run. */
export interface RunNeeds {
  /** Swapped as by `swapRecord` at the run's `createdAt`. If it differs, `create` throws `claim-lost` and stores nothing. */
  claim?: Claim;
  /** It is `too-many-runs` if its namespace has this many other runs that are running. */
  maxLive?: number;
  chunks?: Chunks;
  /** If pruning or erasure has taken a part of one of these since it was read, `create` throws `memory-pruned`. */
  memories?: readonly MemoryVersion[];
}

/** A piece of a large value, or a file. A namespace has each once, and keeps it while a run, a thread or a memory needs it. */
export interface Chunk {
  /** A hash of the content. */
  key: string;
  text: string;
  /** The keys of the chunks that it needs. They come before it in its list, or the run has them already. */
  parts: readonly string[];
  /** Those of a media value, up to 100 MiB. */
  bytes?: Uint8Array;
}

export interface Chunks {
  /** The namespace may have any of them already, and then has its parts too. */
  added: readonly Chunk[];
  /**
   * The keys of those that the run needs. All the others are among their parts. A key that is not in `added` names a chunk
   * that the namespace has, or is passed over. So is an unknown key of a thread or a write to memory.
   */
  roots: readonly string[];
}

export interface Turn {
  /** No other turn of the thread has had it, even before an erasure. */
  stamp: string;
  /** The run that added it, where that is known. */
  run?: string;
  entry: ThreadEntry;
  /** Set by `rewind`. */
  rewindsTo?: number;
}

export interface Erasure {
  namespace: string;
  thread?: string;
  /**
   * Also outdates the thread's writes to memory, even if their runs are gone, and removes those that no other run
   * needs. Each such memory gets a new version, and comes whole to whoever knew an earlier one.
   */
  withMemory?: boolean;
}

/** How many went. `memoryWrites` leaves out those that were outdated already. */
export type Erased = Record<"runs" | "threads" | "memoryWrites", number>;

export type Rewinding = { entry: ThreadEntry; threadLength: number };

export interface StoredWrite extends MemoryWrite {
  /** The keys of the chunks that its value refers to, which stay as long as the write. The run has them already. */
  chunks?: readonly string[];
  /** Only on an `append`'s first write. If the memory has another version, the `append` throws `memory-changed`. */
  ifVersion?: number;
}

/**
 * A write is outdated once its key is replaced, or once it is not among the last `limit` writes to its key. It may then
 * go with the last run that began with it or wrote to its memory.
 */
export interface MemoryPage {
  /** Each write raises it, and a number is never used again. 0 for a memory that has had none. */
  version: number;
  /** `writes` are all that count, and not only those since `after`. It must be so if the memory was erased since. */
  isWhole: boolean;
  /**
   * Those that were not outdated at `version`: key by key in the order of their first writes, each key's oldest first.
   * Each has its `thread`, if it has one.
   */
  writes: MemoryWrite[];
}

/** An answer, whose key is its wait's id, a signal, or a cancel. */
export interface InboxMessage {
  key: string;
  at: number;
  value?: JsonObject;
}

export interface RunFilter
  extends Partial<Pick<StoredRun, "status" | "graph" | "namespace" | "thread" | "mode" | "file" | "forkOf">> {
  idPrefix?: string;
  /** Only runs with `since <= createdAt < until`. */
  since?: number;
  until?: number;
  /** Only running and paused runs that have a `waitingSince`. They come in order of that, with ties in any fixed order. */
  waiting?: boolean;
  /** The last run of the previous page. If it has been removed, runs of the same millisecond may come again. */
  after?: Pick<StoredRun, "id" | "createdAt" | "waitingSince">;
  limit?: number;
}

/** A list of namespaces means any of them. */
export type RunQuery = Omit<RunFilter, "namespace"> & {
  namespace?: string | readonly string[];
  fromThread?: string;
};
export type DueQuery = { now: number; limit: number; after?: StoredRun };

/** `graph` and `updatedAt` are the graph and the `createdAt` of the last run that was created on it. */
export type StoredThread = { namespace: string; thread: string; graph: string; updatedAt: number };
export type ThreadQuery = Partial<Omit<StoredThread, "updatedAt">> & { after?: StoredThread; limit?: number };

/** A value that belongs to no run, such as a schedule's last tick. `kind` and `key`, of up to 256 characters, name it. */
export interface StoredRecord {
  kind: string;
  key: string;
  /** It is erased with this one. */
  namespace?: string;
  value?: Json;
  expiresAt?: number;
}
/** A record that says a run was started, such as for a tick. It outlasts the run. */
export type Claim = { record: StoredRecord; expected?: Json };
export type RecordQuery = {
  kind: string;
  now: number;
  key?: string;
  namespace?: string;
  after?: string;
  limit?: number;
};

/** `day` is in UTC, as `2030-01-31`. */
type UsageKey = { day: string; namespace: string; graph: string; model: string };
/** `cost` is in USD, and leaves out the `unpricedCalls`, whose model has no price. */
type UsageAmounts = Record<"calls" | "unpricedCalls" | "inputTokens" | "outputTokens" | "cost", number>;
/** `unreported` is the most that calls may have cost besides, in USD, such as those whose reply was lost. */
export type UsageEntry = Pick<UsageKey, "day" | "model"> & UsageAmounts & { unreported?: number };
export type UsageTotal = UsageKey & UsageAmounts & { unreported: number; reserved: number };

export type ReservationName = { run: string; key: string };
/** The most that one call can cost. It outlasts its holder. */
export type CostReservation = ReservationName & Omit<UsageKey, "namespace"> & { cost: number };
/** How many were `made`, and the period's totals with them. `spent` is `cost` and `unreported`. */
export type Reserved = { made: number; spent: number; reserved: number };
type CostBudget = { since: string; maxCost: number };
