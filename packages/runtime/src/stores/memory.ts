import { checkOptions } from "@graph/spec/errors";
import type { Plan } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import type {
  Chunk,
  Chunks,
  DueQuery,
  Erased,
  Erasure,
  InboxMessage,
  Lease,
  MemoryPage,
  NewRun,
  Rewinding,
  RunChanges,
  RunNeeds,
  RunQuery,
  Store,
  StoredRun,
  StoredThread,
  StoredWrite,
  ThreadQuery,
  Turn,
} from "../extensions/store.ts";
import { storeErrors } from "./errors.ts";
import { ChunkTable } from "./memory-chunks.ts";
import { DueIndex } from "./memory-due.ts";
import { MemoryLog } from "./memory-log.ts";
import { Records } from "./memory-records.ts";
import { isAlive, searchRuns, searchThreads } from "./memory-search.ts";
import { UsageTotals } from "./memory-usage.ts";

interface Kept {
  run: StoredRun;
  serial: number;
  events: JournalEvent[];
  inbox: { keys: Set<string>; messages: InboxMessage[] } | undefined;
  chunks: string[] | undefined;
  memories: Set<MemoryLog> | undefined;
  lease: Lease | undefined;
  notify: (() => void) | undefined;
}

interface Thread {
  turns: Turn[];
  chunks: string[];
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
  readonly sharesObjects = true;
  readonly #mostRuns: number;
  readonly #mostEvents: number;
  readonly #runs = new Map<string, Kept>();
  /** Ended and not held, oldest first. */
  readonly #ended = new Set<Kept>();
  readonly #due = new DueIndex();
  readonly #plans = new Map<string, { plan: Plan; runs: number }>();
  readonly #threads = new Map<string, Thread>();
  readonly #memory = new Map<string, MemoryLog>();
  readonly #chunks = new Map<string, ChunkTable>();
  readonly #uploads = new Map<string, { namespace: string; key: string; until: number }>();
  /** Numbers turns and writes to memory. */
  #writes = 0;
  readonly #heads = new Map<string, StoredThread>();
  readonly #records = new Records();
  readonly #usage = new UsageTotals();
  #endedEvents = 0;
  #leases = 0;

  constructor(mostRuns: number, mostEvents: number) {
    this.#mostRuns = mostRuns;
    this.#mostEvents = mostEvents;
  }

  create(run: NewRun, plan: Plan, events: readonly JournalEvent[], needs?: RunNeeds): Lease {
    if (this.#runs.has(run.id)) throw storeErrors.runExists(run.id);
    this.#assertRoom(run, needs?.maxLive);
    const thread = this.#freeThread(run);
    if (thread && thread.turns.length !== run.threadLength)
      throw storeErrors.threadBusy(run.thread as string);
    const memories = needs?.memories?.map(({ graph, version }) => {
      const log = this.#memory.get(keyOf(run.namespace, graph));
      if (!log || version < log.floor) throw storeErrors.memoryPruned(graph);
      return { log, version };
    });
    const claim = needs?.claim;
    if (claim && !this.#records.swap(claim.record, claim.expected, run.createdAt))
      throw storeErrors.claimLost(run.id);
    if (thread) thread.occupant = run.id;
    const { namespace, thread: name, graph, createdAt: updatedAt } = run;
    if (name !== undefined)
      this.#heads.set(keyOf(namespace, name), { namespace, thread: name, graph, updatedAt });

    const shared = this.#plans.get(run.planHash) ?? { plan, runs: 0 };
    shared.runs++;
    this.#plans.set(run.planHash, shared);
    const lease = { id: run.id, token: String(++this.#leases) };
    this.#runs.set(run.id, {
      run: recordOf(run, events.length),
      serial: this.#leases,
      events: [...events],
      inbox: undefined,
      chunks: undefined,
      memories: memories && new Set(memories.map(({ log }) => log)),
      lease,
      notify: undefined,
    });
    if (memories) for (const { log, version } of memories) log.readers.set(run.id, version);
    if (needs?.chunks) this.putChunks(run.id, needs.chunks);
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
    kept.inbox ??= { keys: new Set(), messages: [] };
    if (kept.inbox.keys.has(message.key)) return false;
    kept.inbox.keys.add(message.key);
    kept.inbox.messages.push(message);
    if (!kept.lease) this.#due.delete(kept.run);
    wakeBy(kept.run, message.at);
    if (!kept.lease) this.#due.add(kept.run);
    kept.notify?.();
    return true;
  }

  inbox(id: string, after = 0): InboxMessage[] {
    return this.#runs.get(id)?.inbox?.messages.slice(after) ?? [];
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

  list(query: RunQuery = {}): StoredRun[] {
    return searchRuns(this.#runs, query);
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

  putChunks(id: string, { added, roots }: Chunks): void {
    const kept = this.#find(id);
    const { namespace } = kept.run;
    this.#addChunks(namespace, added);
    const keys = this.#known(namespace, roots);
    this.#useChunks(namespace, keys, 1);
    kept.chunks ??= [];
    for (const key of keys) {
      kept.chunks.push(key);
      if (this.#uploads.size > 0) this.#endUpload(keyOf(namespace, key));
    }
  }

  bytes(namespace: string, key: string): Uint8Array | undefined {
    return this.#chunks.get(namespace)?.get(key)?.bytes;
  }

  upload(namespace: string, chunk: Chunk, until: number): void {
    const { key } = chunk;
    this.#addChunks(namespace, [chunk]);
    if (!this.#uploads.has(keyOf(namespace, key))) this.#useChunks(namespace, [key], 1);
    this.#uploads.set(keyOf(namespace, key), { namespace, key, until });
  }

  dropUploads(now: number): void {
    for (const [name, { until }] of this.#uploads) if (until <= now) this.#endUpload(name);
  }

  chunks(namespace: string, keys: readonly string[]): Chunk[] {
    return this.#chunks.get(namespace)?.read(keys) ?? [];
  }

  thread(namespace: string, thread: string, length?: number, after = 0): Turn[] {
    return this.#threads.get(keyOf(namespace, thread))?.turns.slice(after, length) ?? [];
  }

  rewind(namespace: string, name: string, length: number, turn?: Rewinding): void {
    const { occupant, turns = [] } = this.#threads.get(keyOf(namespace, name)) ?? {};
    if (occupant !== undefined) throw storeErrors.threadBusy(name, occupant);
    if (turn && turn.threadLength !== turns.length) throw storeErrors.threadBusy(name);
    if (length < turns.length)
      turns.push({ stamp: String(++this.#writes), entry: turn?.entry ?? {}, rewindsTo: length });
  }

  memory(namespace: string, graph: string, after = 0, upTo?: number): MemoryPage {
    const log = this.#memory.get(keyOf(namespace, graph));
    return log?.read(after, upTo) ?? { version: 0, isWhole: true, writes: [] };
  }

  threads(query: ThreadQuery = {}): StoredThread[] {
    return searchThreads(this.#heads.values(), query);
  }

  erase({ namespace, thread, withMemory }: Erasure): Erased {
    const prefix = keyOf(namespace, "");
    const logs = [...this.#memory].flatMap(([key, log]) => (key.startsWith(prefix) ? log : []));
    const writes = (): number => logs.reduce((sum, { size }) => sum + size, 0);
    const [runs, threads, memoryWrites] = [this.#runs.size, this.#heads.size, writes()];
    for (const kept of this.#runs.values()) {
      const { run } = kept;
      if (run.namespace === namespace && [undefined, run.thread ?? run.fromThread].includes(thread))
        this.#forget(kept);
    }
    this.#usage.endIf(namespace, ({ run }) => !this.#runs.has(run));
    if (thread === undefined) {
      for (const named of [this.#threads, this.#heads, this.#memory, this.#uploads])
        for (const key of named.keys()) if (key.startsWith(prefix)) named.delete(key);
      this.#chunks.delete(namespace);
      this.#records.removeIf((record) => record.namespace === namespace);
    } else {
      this.#useChunks(namespace, this.#threads.get(keyOf(namespace, thread))?.chunks, -1);
      for (const named of [this.#threads, this.#heads]) named.delete(keyOf(namespace, thread));
      for (const log of withMemory ? logs : []) {
        log.outdate(thread, ++this.#writes);
        for (const { chunks } of log.dropUnneeded()) this.#useChunks(namespace, chunks, -1);
      }
    }
    return {
      runs: runs - this.#runs.size,
      threads: threads - this.#heads.size,
      memoryWrites: memoryWrites - (thread === undefined ? 0 : writes()),
    };
  }

  readonly records: Store["records"] = (query) => this.#records.find(query);
  readonly swapRecord: Store["swapRecord"] = (...args) => this.#records.swap(...args);
  readonly reserve: Store["reserve"] = (...args) => this.#usage.reserve(...args);
  readonly reservations: Store["reservations"] = (namespace) => this.#usage.names(namespace);
  readonly endReservations: Store["endReservations"] = (...args) => this.#usage.end(...args);
  readonly usage: Store["usage"] = (query) => this.#usage.find(query);

  close(): void {}

  #assertRoom({ id, namespace }: NewRun, maxLive: number | undefined): void {
    if (maxLive === undefined) return;
    const others = this.list({ namespace, status: "running" }).filter((run) => run.id !== id);
    if (others.length >= maxLive) throw storeErrors.tooManyRuns(maxLive);
  }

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
    const thread = this.#threads.get(keyOf(namespace, name)) ?? {
      turns: [],
      chunks: [],
      occupant: undefined,
    };
    this.#threads.set(keyOf(namespace, name), thread);
    return thread;
  }

  #freeThread(run: NewRun): Thread | undefined {
    const thread = this.#threadOf(run);
    if (thread?.occupant === undefined || thread.occupant === run.id) return thread;
    throw storeErrors.threadBusy(run.thread as string, thread.occupant);
  }

  #change(kept: Kept, changes: RunChanges): void {
    const { progress, threadLength, thread: entry, threadChunks = [], memory = [], chunks } = changes;
    const { run } = kept;
    const needsThread = threadLength !== undefined || (progress && isAlive(progress));
    const thread = needsThread ? this.#freeThread(run) : this.#threadOf(run);
    if (thread && threadLength !== undefined && thread.turns.length !== threadLength)
      throw storeErrors.threadBusy(run.thread as string);
    this.#assertRoom(run, changes.maxLive);
    for (const { graph, ifVersion } of memory) {
      if (
        ifVersion !== undefined &&
        ifVersion !== (this.#memory.get(keyOf(run.namespace, graph))?.version ?? 0)
      )
        throw storeErrors.memoryChanged(graph);
    }
    updateRecord(kept, changes);
    this.#usage.change(run, changes);
    if (progress) {
      if (thread && (isAlive(progress) || thread.occupant === run.id))
        thread.occupant = isAlive(progress) ? run.id : undefined;
    }
    if (chunks) this.putChunks(run.id, chunks);
    if (entry && thread) {
      thread.turns.push({ stamp: String(++this.#writes), run: run.id, entry });
      const keys = this.#known(run.namespace, threadChunks);
      for (const key of keys) thread.chunks.push(key);
      this.#useChunks(run.namespace, keys, 1);
    }
    for (const write of memory) this.#remember(kept, write);
  }

  #remember(kept: Kept, given: StoredWrite): void {
    const { id, namespace, thread, fromThread } = kept.run;
    const write = given.chunks?.length ? { ...given, chunks: this.#known(namespace, given.chunks) } : given;
    const owner = thread ?? fromThread;
    const serial = ++this.#writes;
    const log = this.#memory.get(keyOf(namespace, write.graph)) ?? new MemoryLog(serial);
    this.#memory.set(keyOf(namespace, write.graph), log);
    if (!log.add(owner === undefined ? write : { thread: owner, ...write }, serial)) return;
    this.#useChunks(namespace, write.chunks, 1);
    if (!log.readers.has(id)) log.readers.set(id, serial);
    kept.memories = (kept.memories ?? new Set()).add(log);
  }

  #addChunks(namespace: string, added: readonly Chunk[]): void {
    const table = this.#chunks.get(namespace) ?? new ChunkTable();
    this.#chunks.set(namespace, table);
    table.add(added);
  }

  #known(namespace: string, keys: readonly string[]): string[] {
    return keys.filter((key) => this.#chunks.get(namespace)?.get(key));
  }

  #endUpload(name: string): void {
    const upload = this.#uploads.get(name);
    if (upload && this.#uploads.delete(name)) this.#useChunks(upload.namespace, [upload.key], -1);
  }

  #useChunks(namespace: string, keys: readonly string[] | undefined, change: 1 | -1): void {
    const table = keys && this.#chunks.get(namespace);
    table?.use(keys as string[], change);
    if (table?.isEmpty) this.#chunks.delete(namespace);
  }

  #unlist(kept: Kept): void {
    if (this.#ended.delete(kept)) this.#endedEvents -= kept.events.length;
  }

  #forget(kept: Kept): void {
    const { id, planHash, namespace } = kept.run;
    this.#useChunks(namespace, kept.chunks, -1);
    for (const log of kept.memories ?? [])
      for (const { chunks } of log.release(id)) this.#useChunks(namespace, chunks, -1);
    this.#runs.delete(id);
    if (!kept.lease) this.#due.delete(kept.run);
    this.#unlist(kept);
    const thread = this.#threadOf(kept.run);
    if (thread?.occupant === id) thread.occupant = undefined;
    const shared = this.#plans.get(planHash);
    if (shared && --shared.runs === 0) this.#plans.delete(planHash);
  }
}

/** Every field is spelled out: a copy by spreading would take longer than all else in `create`. */
function recordOf(run: NewRun, length: number): StoredRun {
  return {
    id: run.id,
    graph: run.graph,
    planHash: run.planHash,
    namespace: run.namespace,
    thread: run.thread,
    threadLength: run.threadLength,
    createdAt: run.createdAt,
    executor: run.executor,
    mode: run.mode,
    file: run.file,
    forkOf: run.forkOf,
    fromThread: run.fromThread,
    status: "running",
    updatedAt: run.createdAt,
    wakeAt: undefined,
    length,
    takeovers: 0,
    waitingSince: undefined,
    cost: 0,
    workedMs: 0,
    modelCalls: 0,
  };
}

function updateRecord({ run, inbox }: Kept, changes: RunChanges): void {
  const { progress, inboxRead = Infinity, takeovers, waitingSince, cost, workedMs, modelCalls } = changes;
  if (progress) ({ status: run.status, updatedAt: run.updatedAt, wakeAt: run.wakeAt } = progress);
  if ((inbox?.messages.length ?? 0) > inboxRead) wakeBy(run, run.updatedAt);
  if (workedMs !== undefined) run.workedMs = workedMs;
  if (modelCalls !== undefined) run.modelCalls = modelCalls;
  if (takeovers !== undefined) run.takeovers = takeovers;
  if (cost !== undefined) run.cost = cost;
  if (waitingSince !== undefined) run.waitingSince = waitingSince ?? undefined;
}

function wakeBy(run: StoredRun, at: number): void {
  if (run.status === "paused" && run.executor === undefined) run.wakeAt = Math.min(run.wakeAt ?? at, at);
}
