import { checkOptions } from "@graph/spec/errors";
import { getOwn, type Json, type JsonObject } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import {
  type DueQuery,
  type InboxMessage,
  type Lease,
  type NewRun,
  type RunChanges,
  type RunFilter,
  remembered,
  type Store,
  type StoredRun,
  type ThreadEntry,
} from "../extensions/store.ts";
import { compareText, DueIndex } from "./due.ts";
import { storeErrors } from "./errors.ts";

interface Kept {
  run: StoredRun;
  serial: number;
  events: JournalEvent[];
  inbox: Map<string, InboxMessage> | undefined;
  blobs: Map<string, Uint8Array> | undefined;
  lease: Lease | undefined;
  notify: (() => void) | undefined;
}

interface Thread {
  entries: ThreadEntry[];
  occupant: string | undefined;
}

export interface MemoryStoreOptions {
  /**
   * How many ended runs to keep, the latest first. Running and paused runs are always kept.
   * Default: 1,000, or as many as have 100,000 events in all, and at least one.
   */
  keep?: number;
}

/** Keeps runs for as long as the process lives. It is the default store. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  checkOptions("memoryStore()", options, ["keep"]);
  const { keep } = options;
  return keep === undefined ? new MemoryStore(1000, 100_000) : new MemoryStore(keep, Infinity);
}

const keyOf = (namespace: string, name: string): string => `${namespace.length}:${namespace}${name}`;

class MemoryStore implements Store {
  readonly apiVersion = 2;
  readonly #mostRuns: number;
  readonly #mostEvents: number;
  readonly #runs = new Map<string, Kept>();
  /** Ended and not held, oldest first. */
  readonly #ended = new Set<Kept>();
  readonly #due = new DueIndex();
  readonly #plans = new Map<string, { plan: Plan; runs: number }>();
  readonly #threads = new Map<string, Thread>();
  readonly #memory = new Map<string, JsonObject>();
  #endedEvents = 0;
  #leases = 0;

  constructor(mostRuns: number, mostEvents: number) {
    this.#mostRuns = mostRuns;
    this.#mostEvents = mostEvents;
  }

  create(run: NewRun, plan: Plan, events: readonly JournalEvent[]): Lease {
    if (this.#runs.has(run.id)) throw storeErrors.runExists(run.id);
    const thread = this.#freeThread(run);
    if (thread && thread.entries.length !== run.threadLength)
      throw storeErrors.threadBusy(run.thread as string);
    if (thread) thread.occupant = run.id;

    const shared = this.#plans.get(run.planHash) ?? { plan, runs: 0 };
    shared.runs++;
    this.#plans.set(run.planHash, shared);
    const lease = { id: run.id, token: String(++this.#leases) };
    this.#runs.set(run.id, {
      run: newRecord(run, events.length),
      serial: this.#leases,
      events: [...events],
      inbox: undefined,
      blobs: undefined,
      lease,
      notify: undefined,
    });
    return lease;
  }

  acquire(id: string): Lease | undefined {
    const kept = this.#find(id);
    if (kept.lease) return undefined;
    this.#unlist(kept);
    this.#due.delete(kept.run);
    kept.lease = { id, token: String(++this.#leases) };
    return kept.lease;
  }

  append(lease: Lease, expectedLength: number, events: readonly JournalEvent[], changes?: RunChanges): void {
    const kept = this.#held(lease);
    if (kept.events.length !== expectedLength) throw storeErrors.leaseLost(lease.id);
    if (changes) this.#change(kept, changes);
    for (const event of events) kept.events.push(event);
    kept.run.length = kept.events.length;
  }

  release(lease: Lease): void {
    const kept = this.#runs.get(lease.id);
    if (kept?.lease?.token !== lease.token) return;
    kept.lease = kept.notify = undefined;
    this.#due.add(kept.run);
    if (isAlive(kept.run)) return;
    this.#ended.add(kept);
    this.#endedEvents += kept.events.length;
    for (const oldest of this.#ended) {
      const hasRoom = oldest === kept || this.#endedEvents <= this.#mostEvents;
      if (hasRoom && this.#ended.size <= this.#mostRuns) break;
      this.#forget(oldest);
    }
  }

  post(id: string, message: InboxMessage): boolean {
    const kept = this.#find(id);
    kept.inbox ??= new Map();
    if (kept.inbox.has(message.key)) return false;
    kept.inbox.set(message.key, message);
    if (!kept.lease) this.#due.delete(kept.run);
    wakeBy(kept.run, message.at);
    if (!kept.lease) this.#due.add(kept.run);
    kept.notify?.();
    return true;
  }

  inbox(id: string, after = 0): InboxMessage[] {
    return [...(this.#runs.get(id)?.inbox?.values() ?? [])].slice(after);
  }

  watch(lease: Lease, notify: () => void): void {
    const kept = this.#held(lease);
    kept.notify = notify;
    if (kept.inbox) notify();
  }

  get(id: string): StoredRun | undefined {
    const kept = this.#runs.get(id);
    return kept && { ...kept.run };
  }

  list({ limit, after, waiting, ...wanted }: RunFilter = {}): StoredRun[] {
    const conditions = Object.entries(wanted).filter(([, value]) => value !== undefined);
    const compare = waiting ? longestWaiting : newest;
    const last = after && { run: after, serial: this.#runs.get(after.id)?.serial ?? Infinity };
    return [...this.#runs.values()]
      .filter(({ run }) => conditions.every(([field, value]) => run[field as keyof StoredRun] === value))
      .filter(({ run }) => !waiting || (isAlive(run) && run.waitingSince !== undefined))
      .filter((kept) => !last || compare(kept, last) > 0)
      .sort(compare)
      .slice(0, limit)
      .map(({ run }) => ({ ...run }));
  }

  due(query: DueQuery): { runs: StoredRun[]; next?: number } {
    return this.#due.page(query);
  }

  events(id: string, after = 0, limit = Infinity): JournalEvent[] {
    return this.#runs.get(id)?.events.slice(after, after + limit) ?? [];
  }

  plan(hash: string): Plan | undefined {
    return this.#plans.get(hash)?.plan;
  }

  remove(lease: Lease): void {
    this.#forget(this.#held(lease));
  }

  putBlob(id: string, key: string, bytes: Uint8Array): void {
    const kept = this.#find(id);
    kept.blobs ??= new Map();
    if (!kept.blobs.has(key)) kept.blobs.set(key, bytes);
  }

  blob(id: string, key: string): Uint8Array | undefined {
    return this.#runs.get(id)?.blobs?.get(key);
  }

  thread(namespace: string, thread: string, length?: number): ThreadEntry[] {
    return this.#threads.get(keyOf(namespace, thread))?.entries.slice(0, length) ?? [];
  }

  memory(namespace: string, graph: string): JsonObject {
    return this.#memory.get(keyOf(namespace, graph)) ?? {};
  }

  close(): void {}

  #find(id: string): Kept {
    const kept = this.#runs.get(id);
    if (!kept) throw storeErrors.unknownRun(id);
    return kept;
  }

  #held({ id, token }: Lease): Kept {
    const kept = this.#runs.get(id);
    if (kept?.lease?.token !== token) throw storeErrors.leaseLost(id);
    return kept;
  }

  #threadOf({ namespace, thread: name }: NewRun): Thread | undefined {
    if (name === undefined) return undefined;
    const thread = this.#threads.get(keyOf(namespace, name)) ?? { entries: [], occupant: undefined };
    this.#threads.set(keyOf(namespace, name), thread);
    return thread;
  }

  #freeThread(run: NewRun): Thread | undefined {
    const thread = this.#threadOf(run);
    if (thread?.occupant === undefined || thread.occupant === run.id) return thread;
    throw storeErrors.threadBusy(run.thread as string, thread.occupant);
  }

  #change(kept: Kept, changes: RunChanges): void {
    const { progress, threadLength, thread: entry, memory = [] } = changes;
    const { run } = kept;
    const needsThread = threadLength !== undefined || (progress && isAlive(progress));
    const thread = needsThread ? this.#freeThread(run) : this.#threadOf(run);
    if (thread && threadLength !== undefined && thread.entries.length !== threadLength)
      throw storeErrors.threadBusy(run.thread as string);
    updateRecord(kept, changes);
    if (progress) {
      if (thread && (isAlive(progress) || thread.occupant === run.id))
        thread.occupant = isAlive(progress) ? run.id : undefined;
    }
    if (entry) thread?.entries.push(entry);
    for (const write of memory) {
      const values = this.memory(run.namespace, write.graph);
      const value: Json = remembered(getOwn(values, write.key), write);
      this.#memory.set(keyOf(run.namespace, write.graph), { ...values, [write.key]: value });
    }
  }

  #unlist(kept: Kept): void {
    if (this.#ended.delete(kept)) this.#endedEvents -= kept.events.length;
  }

  #forget(kept: Kept): void {
    const { id, planHash } = kept.run;
    this.#runs.delete(id);
    this.#unlist(kept);
    const thread = this.#threadOf(kept.run);
    if (thread?.occupant === id) thread.occupant = undefined;
    const shared = this.#plans.get(planHash);
    if (shared && --shared.runs === 0) this.#plans.delete(planHash);
  }
}

type Place = { run: NonNullable<RunFilter["after"]>; serial: number };

const newest = (a: Place, b: Place): number => b.run.createdAt - a.run.createdAt || b.serial - a.serial;
const longestWaiting = ({ run: a }: Place, { run: b }: Place): number =>
  (a.waitingSince ?? 0) - (b.waitingSince ?? 0) || compareText(a.id, b.id);

function newRecord(run: NewRun, length: number): StoredRun {
  return { ...run, status: "running", updatedAt: run.createdAt, length, takeovers: 0 };
}

function updateRecord({ run, inbox }: Kept, changes: RunChanges): void {
  const { progress, inboxRead = Infinity, takeovers = run.takeovers, waitingSince } = changes;
  if (progress) {
    run.status = progress.status;
    run.updatedAt = progress.updatedAt;
    if (progress.wakeAt === undefined) delete run.wakeAt;
    else run.wakeAt = progress.wakeAt;
  }
  if ((inbox?.size ?? 0) > inboxRead) wakeBy(run, run.updatedAt);
  run.takeovers = takeovers;
  if (waitingSince === null) delete run.waitingSince;
  else if (waitingSince !== undefined) run.waitingSince = waitingSince;
}

function wakeBy(run: StoredRun, at: number): void {
  if (run.status === "paused" && run.executor === undefined) run.wakeAt = Math.min(run.wakeAt ?? at, at);
}

function isAlive({ status }: Pick<StoredRun, "status">): boolean {
  return status === "running" || status === "paused";
}
