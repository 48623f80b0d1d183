import {
  type Chunk,
  type Chunks,
  type DueQuery,
  type Erased,
  type Erasure,
  type InboxMessage,
  type JournalEvent,
  type Json,
  type Lease,
  type MemoryPage,
  type NewRun,
  type Plan,
  type RecordQuery,
  type ReservationName,
  type Reserved,
  type RunChanges,
  type RunNeeds,
  type RunQuery,
  type Store,
  type StoredRecord,
  type StoredRun,
  type StoredThread,
  storeErrors,
  type ThreadQuery,
  type Turn,
  type UsageTotal,
} from "@graph/runtime";
import { dropUploads, putChunks, readBytes, readChunks, upload } from "./chunks.ts";
import type { Database } from "./database.ts";
import { dueRuns } from "./due.ts";
import { eraseNamespace, eraseRun, eraseThread } from "./erase.ts";
import { postMessage, readInbox } from "./inbox.ts";
import { appendEvents, MOST_APPENDED_EVENTS, PACKED_CHARACTERS, packEvents, readEvents } from "./journal.ts";
import { Leases } from "./leases.ts";
import { keepVersion, readMemory, writeMemory } from "./memory.ts";
import { findRecords, swapRecord } from "./records.ts";
import {
  changeReservations,
  endReservations,
  endReservationsOfErased,
  findReservations,
  reserve,
} from "./reservations.ts";
import { assertRoom, findPlan, findRun, heldRun, insertRun, updateRun } from "./runs.ts";
import { listRuns } from "./search.ts";
import { findThreads, listThread } from "./thread-list.ts";
import {
  assertThreadFree,
  assertThreadUnchanged,
  extendThread,
  type Rewinding,
  readThread,
  rewindThread,
} from "./threads.ts";
import { addUsage, findUsage } from "./usage.ts";
import { Watcher } from "./watcher.ts";
import { emptyLog, Wiper } from "./wiper.ts";

/** Makes each method of `Store` one transaction over the tables. */
export class SqliteStore implements Store {
  readonly apiVersion = 2;
  readonly file: string;
  readonly #database: Database;
  readonly #leases: Leases;
  readonly #watcher: Watcher;
  readonly #wiper: Wiper;
  /** By lease, the characters appended since its journal was last packed. */
  readonly #loose = new Map<string, number>();
  /** By lease, what never changes of its run. */
  readonly #held = new Map<string, NewRun>();

  constructor(database: Database) {
    this.file = database.path;
    this.#database = database;
    this.#leases = new Leases(database);
    this.#watcher = new Watcher(database);
    this.#wiper = new Wiper(database);
  }

  create(run: NewRun, plan: Plan, events: readonly JournalEvent[], needs?: RunNeeds): Lease {
    const database = this.#database;
    const created = database.transaction(() => {
      insertRun(database, run, plan);
      assertThreadFree(database, run);
      assertThreadUnchanged(database, run);
      for (const version of needs?.memories ?? []) keepVersion(database, run, version);
      if (needs?.chunks) putChunks(database, run, needs.chunks);
      assertRoom(database, run, needs?.maxLive);
      const claim = needs?.claim;
      if (claim && !swapRecord(database, claim.record, claim.expected, run.createdAt))
        throw storeErrors.claimLost(run.id);
      listThread(database, run);
      const lease = this.#leases.take(run.id) as Lease;
      appendEvents(database, lease, 0, events);
      return lease;
    });
    this.#held.set(created.token, { ...run });
    return created;
  }

  acquire(id: string): Lease | undefined {
    return this.#database.transaction(() => this.#leases.take(id));
  }

  append(lease: Lease, expectedLength: number, events: readonly JournalEvent[], changes?: RunChanges): void {
    const database = this.#database;
    const loose = this.#loose.get(lease.token) ?? 0;
    const packs = loose > PACKED_CHARACTERS || (changes?.progress?.status ?? "running") !== "running";
    const write = (): number => {
      const added = appendEvents(database, lease, expectedLength, events);
      if (changes) this.#change(this.#runOf(lease), changes);
      if (packs) packEvents(database, lease.id);
      return packs ? 0 : loose + added;
    };
    const isOneStatement = !changes && !packs && events.length <= MOST_APPENDED_EVENTS;
    this.#loose.set(lease.token, isOneStatement ? database.attempt(write) : database.transaction(write));
  }

  release(lease: Lease): void {
    this.#forget(lease);
    this.#leases.release(lease);
  }

  post(id: string, message: InboxMessage): boolean {
    const isFirst = this.#database.transaction(() => postMessage(this.#database, id, message));
    if (isFirst) this.#watcher.notify(id);
    return isFirst;
  }

  inbox(id: string, after = 0): InboxMessage[] {
    return this.#database.attempt(() => readInbox(this.#database, id, after));
  }

  watch(lease: Lease, notify: () => void): void {
    this.#watcher.add(lease, notify);
  }

  get(id: string): StoredRun | undefined {
    return this.#database.attempt(() => findRun(this.#database, id));
  }

  list(filter: RunQuery = {}): StoredRun[] {
    return this.#database.attempt(() => listRuns(this.#database, filter));
  }

  due(query: DueQuery): { runs: StoredRun[]; next?: number } {
    return this.#database.attempt(() => this.#leases.probing(() => dueRuns(this.#database, query)));
  }

  events(id: string, after = 0, limit = Infinity): JournalEvent[] {
    return this.#database.attempt(() => readEvents(this.#database, id, after, limit));
  }

  plan(hash: string): Plan | undefined {
    return this.#database.attempt(() => findPlan(this.#database, hash));
  }

  remove(lease: Lease): void {
    const database = this.#database;
    database.transaction(() => eraseRun(database, heldRun(database, lease)));
    this.#forget(lease);
  }

  putChunks(id: string, chunks: Chunks): void {
    this.#database.transaction(() => {
      const run = findRun(this.#database, id);
      if (!run) throw storeErrors.unknownRun(id);
      putChunks(this.#database, run, chunks);
    });
  }

  chunks(namespace: string, keys: readonly string[]): Pick<Chunk, "key" | "text">[] {
    return this.#database.attempt(() => readChunks(this.#database, namespace, keys));
  }

  bytes(namespace: string, key: string): Uint8Array | undefined {
    return this.#database.attempt(() => readBytes(this.#database, namespace, key));
  }

  upload(namespace: string, chunk: Chunk, until: number): void {
    this.#database.transaction(() => upload(this.#database, namespace, chunk, until));
  }

  dropUploads(now: number): void {
    this.#database.transaction(() => dropUploads(this.#database, now));
  }

  thread(namespace: string, thread: string, length = Infinity, after = 0): Turn[] {
    return this.#database.attempt(() => readThread(this.#database, namespace, thread, length, after));
  }

  rewind(namespace: string, thread: string, length: number, turn?: Rewinding): void {
    this.#database.transaction(() => rewindThread(this.#database, namespace, thread, length, turn));
  }

  memory(namespace: string, graph: string, after = 0, upTo?: number): MemoryPage {
    return this.#database.attempt(() => readMemory(this.#database, namespace, graph, after, upTo));
  }

  threads(query: ThreadQuery = {}): StoredThread[] {
    return this.#database.attempt(() => findThreads(this.#database, query));
  }

  erase({ namespace, thread, withMemory }: Erasure): Erased {
    const database = this.#database;
    const erased = database.transaction(() => {
      const counts =
        thread === undefined
          ? eraseNamespace(database, namespace)
          : eraseThread(database, namespace, thread, withMemory);
      endReservationsOfErased(database, namespace);
      return counts;
    });
    database.attempt(() => emptyLog(database));
    return erased;
  }

  wipe(): Promise<void> {
    return this.#wiper.wipe();
  }

  records(query: RecordQuery): StoredRecord[] {
    return this.#database.attempt(() => findRecords(this.#database, query));
  }

  swapRecord(record: StoredRecord, expected: Json | undefined, now: number): boolean {
    return this.#database.transaction(() => swapRecord(this.#database, record, expected, now));
  }

  reserve(...asked: Parameters<Store["reserve"]>): Reserved {
    return this.#database.transaction(() => reserve(this.#database, ...asked));
  }

  reservations(namespace: string): ReservationName[] {
    return this.#database.attempt(() => findReservations(this.#database, namespace));
  }

  endReservations(namespace: string, names: readonly ReservationName[]): void {
    this.#database.transaction(() => endReservations(this.#database, namespace, names));
  }

  usage(...asked: Parameters<Store["usage"]>): UsageTotal[] {
    return this.#database.attempt(() => findUsage(this.#database, ...asked));
  }

  close(): void {
    this.#watcher.close();
    this.#wiper.close();
    this.#leases.close();
    this.#database.close();
  }

  #runOf(lease: Lease): NewRun {
    const run = this.#held.get(lease.token) ?? heldRun(this.#database, lease);
    this.#held.set(lease.token, run);
    return run;
  }

  #forget(lease: Lease): void {
    this.#loose.delete(lease.token);
    this.#held.delete(lease.token);
    this.#watcher.remove(lease);
  }

  #change(run: NewRun, changes: RunChanges): void {
    const { progress, threadLength, chunks, memory = [] } = changes;
    const database = this.#database;
    const isAlive = progress?.status === "running" || progress?.status === "paused";
    if (isAlive || threadLength !== undefined) assertThreadFree(database, run);
    if (threadLength !== undefined) assertThreadUnchanged(database, { ...run, threadLength });
    assertRoom(database, run, changes.maxLive);
    updateRun(database, run.id, changes);
    if (chunks) putChunks(database, run, chunks);
    extendThread(database, run, changes);
    for (const write of memory) writeMemory(database, run, write);
    for (const used of changes.usage ?? []) addUsage(database, run, used);
    changeReservations(database, run, changes);
  }
}
