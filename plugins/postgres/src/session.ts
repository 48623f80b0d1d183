import { randomBytes } from "node:crypto";
import pg from "pg";
import { Heartbeat } from "./heartbeat.ts";
import type { Settings } from "./options.ts";
import { type Query, queryOn } from "./query.ts";

const RECONNECT_MS = 250;

/**
 * Whether the row of `holders` at hand is of a live process, by the database's clock. One whose session has ended is
 * dead at once, unless it was the server that ended it: after a restart, each has a whole term to come back.
 */
export const IS_ALIVE = `greatest(renewed_at, pg_postmaster_start_time()) + term > clock_timestamp()
  AND (server_started_at <> pg_postmaster_start_time() OR NOT pg_try_advisory_xact_lock_shared(holders.id))`;

const RENEW = `INSERT INTO $.holders VALUES ($1, make_interval(secs => $2), clock_timestamp(), pg_postmaster_start_time())
  ON CONFLICT (id) DO UPDATE SET renewed_at = excluded.renewed_at, server_started_at = excluded.server_started_at`;
const SWEEP = "DELETE FROM $.holders WHERE renewed_at + term < clock_timestamp() - interval '1 hour'";

/** The types of `pg` leave these two out. */
type Connection = pg.Client & { ref(): void; unref(): void };

interface Client {
  hear(channel: string, payload: string): void;
  /** It is connected, so notices may have been missed. */
  opened(query: Query): Promise<unknown>;
  /** The server has answered a renewal. */
  renewed(): void;
}

/** The connection that stays open: it hears notices, and shows that this process is alive. One row serves all its leases. */
export class Session {
  readonly holder: string = String(randomBytes(8).readBigInt64BE());
  readonly heartbeat: Heartbeat;
  readonly #settings: Settings;
  readonly #client: Client;
  #connection: Connection | undefined;
  #opening: Promise<Query> | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(settings: Settings, client: Client) {
    this.#settings = settings;
    this.#client = client;
    this.heartbeat = new Heartbeat(settings, this.holder);
  }

  /** Once it has succeeded, the session mends itself. */
  open(): Promise<Query> {
    this.#opening ??= this.#connect();
    return this.#opening;
  }

  /** One at a time, as the client wants them. */
  async query(sql: string, ...values: unknown[]): Promise<void> {
    const query = await this.open();
    const done = this.#turn.then(() => query(sql, ...values));
    this.#turn = done.catch(() => {});
    await done;
  }

  /** Every lease of this store is free from now on. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.heartbeat.stop();
    await this.#opening?.catch(() => {});
    const connection = this.#connection;
    if (!connection) return;
    connection.ref();
    await this.query("DELETE FROM $.holders WHERE id = $1", this.holder).catch(() => {});
    await connection.end();
  }

  async #connect(): Promise<Query> {
    const { client, schema, leaseSeconds } = this.#settings;
    if (this.#isClosed) throw new Error("The store is closed");
    const connection = new pg.Client(client) as Connection;
    const query = withTimeout(queryOn(connection, schema), Math.max(leaseSeconds * 1000, 5000));
    connection.on("error", () => this.#drop(connection));
    connection.on("notification", ({ channel, payload = "" }) => this.#client.hear(channel, payload));
    try {
      await connection.connect();
      // Not waited for: after a cut, the server may not know yet that the session which has it is gone.
      await query("SELECT pg_try_advisory_lock($1)", this.holder);
      await query(RENEW, this.holder, leaseSeconds);
      await query(SWEEP);
      await this.#client.opened(query);
    } catch (error) {
      this.#opening = undefined;
      connection.end().catch(() => {});
      throw error;
    }
    connection.unref();
    this.#connection = connection;
    this.heartbeat.renewed();
    this.#renewIn((leaseSeconds * 1000) / 3);
    return query;
  }

  #drop(connection: pg.Client | undefined): void {
    if (!connection || this.#connection !== connection) return;
    this.#connection = this.#opening = undefined;
    connection.end().catch(() => {});
    this.#renewIn(0);
  }

  #renewIn(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#isClosed) this.#timer = setTimeout(() => this.#renew(), ms).unref();
  }

  async #renew(): Promise<void> {
    const { leaseSeconds } = this.#settings;
    const connection = this.#connection;
    try {
      await this.query(
        `WITH renewed AS (${RENEW}) SELECT pg_try_advisory_lock($1)`,
        this.holder,
        leaseSeconds,
      );
      this.heartbeat.renewed();
      this.#client.renewed();
      this.#renewIn((leaseSeconds * 1000) / 3);
    } catch {
      this.#drop(connection);
      this.#renewIn(RECONNECT_MS);
    }
  }
}

/**
 * After a block, timers fire before sockets are read. The client's own timeout would then give up on a reply that has
 * long been there, and to end the session is to give up every lease.
 */
function withTimeout(query: Query, ms: number): Query {
  return <Row>(sql: string, ...values: unknown[]) =>
    new Promise<Row[]>((resolve, reject) => {
      const timer = setTimeout(() => setImmediate(() => reject(new Error("It does not answer"))), ms).unref();
      query<Row>(sql, ...values)
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
}
