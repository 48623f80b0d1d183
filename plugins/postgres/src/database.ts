import { setTimeout as sleep } from "node:timers/promises";
import { GraphError } from "@graph/runtime";
import pg from "pg";
import { explain, mayPass } from "./faults.ts";
import type { Settings } from "./options.ts";
import { type Query, queryOn } from "./query.ts";
import { migrate } from "./schema.ts";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
/** A connection that has gone silent says nothing else. No statement of ours comes near it. */
const QUERY_TIMEOUT_MS = 60_000;
/** A migration, the wait for another process's, and an erasure take as long as the data is large. */
export const BULK_TIMEOUT_MS = 6 * 3_600_000;

/** Connections to a database that has the tables. Work is tried again while the server is away, so it must bear that. */
export class Database {
  readonly settings: Settings;
  readonly #pool: pg.Pool;
  readonly #query: Query;
  readonly #closing = new AbortController();
  readonly #active = new Set<Promise<unknown>>();
  #migrated: Promise<void> | undefined;
  #hasAnswered = false;

  constructor(settings: Settings) {
    this.settings = settings;
    this.#pool = new pg.Pool({
      ...settings.client,
      max: settings.maxConnections,
      allowExitOnIdle: true,
      query_timeout: QUERY_TIMEOUT_MS,
    });
    // A connection that breaks emits this besides failing its query, and with no listener would end the process.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
    this.#query = queryOn(this.#pool, settings.schema);
  }

  /** `isRepeat`: an earlier try may have been committed, with its reply lost. */
  attempt<T>(work: (query: Query, isRepeat: boolean) => Promise<T>): Promise<T> {
    const attempt = this.#patiently(work);
    const forget = (): unknown => this.#active.delete(attempt);
    this.#active.add(attempt);
    attempt.then(forget, forget);
    return attempt;
  }

  transaction<T>(work: (query: Query, isRepeat: boolean) => Promise<T>, timeoutMs?: number): Promise<T> {
    return this.attempt((_, isRepeat) => this.#transact((query) => work(query, isRepeat), timeoutMs));
  }

  /** Work that has begun gets its try, and no other. */
  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    await Promise.allSettled(this.#active);
    await this.#pool.end();
  }

  async #patiently<T>(work: (query: Query, isRepeat: boolean) => Promise<T>): Promise<T> {
    const { place, patienceSeconds } = this.settings;
    const { signal } = this.#closing;
    let failingSince: number | undefined;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      if (signal.aborted) throw new GraphError("closed", "The store is closed.");
      try {
        await this.#migrate();
        return await work(this.#query, failingSince !== undefined);
      } catch (error) {
        failingSince ??= performance.now();
        // A server that has never answered is more likely a wrong address than a restart.
        const isPatient = this.#hasAnswered && performance.now() - failingSince < patienceSeconds * 1000;
        if (!isPatient || this.#isRefusedWrite(error) || !mayPass(error)) throw explain(error, place);
      }
      await sleep(pauseMs, undefined, { signal: AbortSignal.any([signal]) }).catch(() => {});
    }
  }

  /** Otherwise that error is of a failover, and passes. */
  #isRefusedWrite(error: unknown): boolean {
    return this.settings.readOnly && error instanceof pg.DatabaseError && error.code === "25006";
  }

  #migrate(): Promise<void> {
    this.#migrated ??= this.#transact((query) => migrate(query, this.settings), BULK_TIMEOUT_MS).then(
      () => {
        this.#hasAnswered = true;
      },
      (error: unknown) => {
        this.#migrated = undefined;
        throw error;
      },
    );
    return this.#migrated;
  }

  async #transact<T>(work: (query: Query) => Promise<T>, timeoutMs?: number): Promise<T> {
    const { schema, leaseSeconds } = this.settings;
    const client = await this.#pool.connect();
    let isSound = false;
    try {
      // A process that hangs in the middle must not keep its locks for longer than its leases.
      await client.query(`BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL idle_in_transaction_session_timeout = ${Math.ceil(leaseSeconds * 1000)}`);
      try {
        const result = await work(queryOn(client, schema, timeoutMs));
        await client.query("COMMIT");
        isSound = true;
        return result;
      } catch (error) {
        if (GraphError.is(error)) isSound = await client.query("ROLLBACK").then(Boolean, () => false);
        throw error;
      }
    } finally {
      client.release(!isSound);
    }
  }
}
