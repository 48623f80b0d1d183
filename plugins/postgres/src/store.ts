import { randomUUID } from "node:crypto";
import {
  type Announced,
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
import { dropUploads, namespacesWithOldUploads, putChunks, readBytes, readChunks, upload } from "./chunks.ts";
import { BULK_TIMEOUT_MS, Database } from "./database.ts";
import { dueRuns } from "./due.ts";
import { eraseNamespace, eraseThread } from "./erase.ts";
import { postMessage, readInbox, runsWithMessages } from "./inbox.ts";
import { appendEvents, isOneStatement, readEvents } from "./journal.ts";
import { decodeName, encodeName } from "./keys.ts";
import { keepVersions, readMemory, writeMemory } from "./memory.ts";
import { Notices } from "./notices.ts";
import type { Settings } from "./options.ts";
import type { Query } from "./query.ts";
import { findRecords, swapRecord } from "./records.ts";
import { endReservations, findReservations, reserve } from "./reservations.ts";
import { assertRoom, dropLease, findPlan, findRun, insertRun, removeRun, takeLease } from "./runs.ts";
import { listRuns } from "./search.ts";
import { findThreads, listThread } from "./thread-list.ts";
import { extendThread, occupyThread, type Rewinding, readThread, rewindThread } from "./threads.ts";
import { findUsage } from "./usage.ts";

/** Makes each method of `Store` one statement or one transaction, which does no harm if it is tried again. */
export class PostgresStore implements Store {
  readonly apiVersion = 2;
  readonly #database: Database;
  readonly #notices: Notices;
  /** Leases that nobody here will use, and of which the server could not be told. */
  readonly #owed = new Set<Lease>();

  constructor(settings: Settings) {
    this.#database = new Database(settings);
    this.#notices = new Notices(this.#database, (watched) => {
      this.#lookForMessages(watched);
      for (const lease of this.#owed) if (this.#owed.delete(lease)) this.release(lease);
    });
  }

  async create(run: NewRun, plan: Plan, events: readonly JournalEvent[], needs?: RunNeeds): Promise<Lease> {
    const lease = { id: run.id, token: randomUUID() };
    await this.#leasing(lease, (holder) =>
      this.#database.transaction(async (query) => {
        if (!(await insertRun(query, run, plan, { ...lease, holder }))) return;
        if (needs?.chunks) await putChunks(query, run, needs.chunks);
        await occupyThread(query, run, run.threadLength);
        await keepVersions(query, run, needs?.memories ?? []);
        await assertRoom(query, run, needs?.maxLive);
        const swap = { expected: needs?.claim?.expected, now: run.createdAt, write: lease.token };
        if (needs?.claim && !(await swapRecord(query, needs.claim.record, swap)))
          throw storeErrors.claimLost(run.id);
        await listThread(query, run);
        await appendEvents(query, { lease, length: 0, events, name: randomUUID() });
      }),
    );
    return lease;
  }

  async acquire(id: string): Promise<Lease | undefined> {
    const lease = { id, token: randomUUID() };
    const take = (holder: string): Promise<boolean> =>
      this.#database.attempt((query) => takeLease(query, lease, holder));
    return (await this.#leasing(lease, take)) ? lease : undefined;
  }

  async append(
    lease: Lease,
    length: number,
    events: readonly JournalEvent[],
    changes?: RunChanges,
  ): Promise<void> {
    const write = { lease, length, events, changes, name: randomUUID() };
    if (!changes || isOneStatement(changes))
      await this.#database.attempt((query) => appendEvents(query, write));
    else {
      await this.#database.transaction(async (query) => {
        const run = await appendEvents(query, write);
        if (run) await change(query, run, changes);
      });
    }
    this.#notices.send(lease.id);
  }

  /** Never rejects: it may follow a failed append, whose error says more. */
  async release(lease: Lease): Promise<void> {
    this.#notices.unwatch(lease);
    await this.#database
      .attempt((query) => dropLease(query, lease).catch(() => this.#owed.add(lease)))
      .catch(() => {});
  }

  post(id: string, message: InboxMessage): Promise<boolean> {
    const post = { write: randomUUID(), channel: this.#notices.inboxChannel };
    return this.#database.transaction((query) => postMessage(query, id, message, post));
  }

  inbox(id: string, after = 0): Promise<InboxMessage[]> {
    return this.#database.attempt((query) => readInbox(query, id, after));
  }

  watch(lease: Lease, notify: () => void): void {
    this.#notices.watch(lease, notify);
    this.#lookForMessages([lease.id]);
  }

  get(id: string): Promise<StoredRun | undefined> {
    return this.#database.attempt((query) => findRun(query, id));
  }

  list(filter: RunQuery = {}): Promise<StoredRun[]> {
    return this.#database.attempt((query) => listRuns(query, filter));
  }

  due(asked: DueQuery): Promise<{ runs: StoredRun[]; next?: number }> {
    return this.#database.attempt((query) => dueRuns(query, asked));
  }

  events(id: string, after = 0, limit = Infinity): Promise<JournalEvent[]> {
    return this.#database.attempt((query) => readEvents(query, id, after, limit));
  }

  plan(hash: string): Promise<Plan | undefined> {
    return this.#database.attempt((query) => findPlan(query, hash));
  }

  async remove(lease: Lease): Promise<void> {
    await this.#database.transaction(async (query, isRepeat) => {
      const isGone = (await removeRun(query, lease)) || (isRepeat && !(await findRun(query, lease.id)));
      if (!isGone) throw storeErrors.leaseLost(lease.id);
    });
    this.#notices.unwatch(lease);
  }

  putChunks(id: string, chunks: Chunks): Promise<void> {
    return this.#database.transaction(async (query) => {
      // The lock keeps the run from being removed before it owns them.
      const sql = "SELECT namespace FROM $.runs WHERE id = $1 FOR KEY SHARE";
      const [run] = await query<{ namespace: string }>(sql, encodeName(id));
      if (!run) throw storeErrors.unknownRun(id);
      await putChunks(query, { id, namespace: decodeName(run.namespace) }, chunks);
    });
  }

  chunks(namespace: string, keys: readonly string[]): Promise<Pick<Chunk, "key" | "text">[]> {
    return this.#database.attempt((query) => readChunks(query, namespace, keys));
  }

  bytes(namespace: string, key: string): Promise<Uint8Array | undefined> {
    return this.#database.attempt((query) => readBytes(query, namespace, key));
  }

  upload(namespace: string, chunk: Chunk, until: number): Promise<void> {
    return this.#database.transaction((query) => upload(query, namespace, chunk, until));
  }

  async dropUploads(now: number): Promise<void> {
    for (const namespace of await this.#database.attempt((query) => namespacesWithOldUploads(query, now)))
      await this.#database.transaction((query) => dropUploads(query, namespace, now));
  }

  announce(id: string, live: Announced): void {
    this.#notices.send(id, live);
  }

  follow(id: string, hear: (live?: Announced) => void): () => void {
    return this.#notices.follow(id, hear);
  }

  thread(namespace: string, thread: string, length = Infinity, after = 0): Promise<Turn[]> {
    return this.#database.attempt((query) => readThread(query, namespace, thread, length, after));
  }

  rewind(namespace: string, thread: string, length: number, turn?: Rewinding): Promise<void> {
    const stamp = randomUUID();
    return this.#database.transaction((query) => rewindThread(query, namespace, thread, length, stamp, turn));
  }

  memory(namespace: string, graph: string, after = 0, upTo?: number): Promise<MemoryPage> {
    return this.#database.attempt((query) => readMemory(query, namespace, graph, after, upTo));
  }

  threads(asked: ThreadQuery = {}): Promise<StoredThread[]> {
    return this.#database.attempt((query) => findThreads(query, asked));
  }

  erase({ namespace, thread, withMemory }: Erasure): Promise<Erased> {
    return this.#database.transaction(
      (query) =>
        thread === undefined
          ? eraseNamespace(query, namespace)
          : eraseThread(query, namespace, thread, withMemory),
      BULK_TIMEOUT_MS,
    );
  }

  records(asked: RecordQuery): Promise<StoredRecord[]> {
    return this.#database.attempt((query) => findRecords(query, asked));
  }

  swapRecord(record: StoredRecord, expected: Json | undefined, now: number): Promise<boolean> {
    const swap = { expected, now, write: randomUUID() };
    return this.#database.transaction((query) => swapRecord(query, record, swap));
  }

  reserve(...asked: Parameters<Store["reserve"]>): Promise<Reserved> {
    return this.#database.transaction((query) => reserve(query, ...asked));
  }

  reservations(namespace: string): Promise<ReservationName[]> {
    return this.#database.attempt((query) => findReservations(query, namespace));
  }

  endReservations(namespace: string, names: readonly ReservationName[]): Promise<void> {
    return this.#database.attempt((query) => endReservations(query, namespace, names));
  }

  usage(...asked: Parameters<Store["usage"]>): Promise<UsageTotal[]> {
    return this.#database.attempt((query) => findUsage(query, ...asked));
  }

  async close(): Promise<void> {
    await this.#notices.flush();
    await this.#database.close();
    await this.#notices.close();
  }

  async #leasing<T>(lease: Lease, take: (holder: string) => Promise<T>): Promise<T> {
    const { session } = this.#notices;
    await this.#database.attempt(() => session.open());
    session.heartbeat.start();
    return take(session.holder).catch((error: { code?: string }) => {
      // It may have been committed, with the reply lost.
      if (error.code === "store-unavailable") this.#owed.add(lease);
      throw error;
    });
  }

  /** For a post that came before the watch, or whose notice was missed. */
  #lookForMessages(ids: readonly string[]): void {
    if (ids.length === 0) return;
    this.#database
      .attempt((query) => runsWithMessages(query, ids))
      .then(
        (found) => {
          for (const id of found) this.#notices.posted(id);
        },
        // The next renewal looks again.
        () => {},
      );
  }
}

async function change(query: Query, run: StoredRun, changes: RunChanges): Promise<void> {
  const { progress, threadLength, chunks, memory = [] } = changes;
  if (chunks) await putChunks(query, run, chunks);
  const isAlive = progress?.status === "running" || progress?.status === "paused";
  if (isAlive || threadLength !== undefined) await occupyThread(query, run, threadLength);
  await extendThread(query, run, changes);
  await writeMemory(query, run, memory);
  await assertRoom(query, run, changes.maxLive);
}
