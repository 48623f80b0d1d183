import { accessSync, constants, existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { createPrivateFile, GraphError, makeDatabasePrivate, makePrivateFolder } from "@graph/runtime";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { explain, isLocked } from "./faults.ts";
import type { Settings } from "./options.ts";

export type Parameter = string | number | Uint8Array | null;

/** A row of a few KB is not split over pages, and at SQLite's 4,096 bytes it leaves up to half of each empty. */
const PAGE_BYTES = 8192;
/** One huge result would otherwise leave the log that large for as long as the file is open. */
const LOG_KEPT_BYTES = 16 * 2 ** 20;
const RETRY_MS = 5;

export interface Schema {
  /** Throws if the file is another program's, or a later release's. */
  isCurrent(database: Database): boolean;
  /** It is called in a transaction, by when another process may have done the work. */
  migrate(database: Database): void;
}

/** An open file with the current schema. Use it inside `attempt` or `transaction`, which explain what goes wrong. */
export class Database {
  /** With links resolved, so that every process finds the same files beside it. */
  readonly path: string;
  readonly busyTimeoutMs: number;
  readonly #connection: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();
  #isClosed = false;

  constructor({ path, durability, busyTimeoutMs, readOnly }: Settings, schema: Schema) {
    this.path = path;
    this.busyTimeoutMs = busyTimeoutMs;
    // A connection that may write moves a log into the file as it closes, and one that may not leaves a new log behind.
    const keepsLog = readOnly && existsSync(path) && existsSync(`${realpathSync(path)}-wal`);
    // The binding cannot finalize statements, so a closed connection keeps its main file open until they are
    // garbage collected. A file that is attached can be let go at once.
    this.#connection = new DatabaseSync(":memory:", { timeout: busyTimeoutMs, readOnly: keepsLog });
    try {
      if (!readOnly) makePrivateFolder(dirname(path));
      else if (!existsSync(path)) throw new GraphError("missing-file", `There is no store at ${path}.`);
      // SQLite would open it read-only, and leave read-only files beside it that block later writers.
      if (existsSync(path)) accessSync(path, keepsLog ? constants.R_OK : constants.W_OK);
      else createPrivateFile(path);
      this.run("ATTACH ? AS store", path);
      this.path = realpathSync(path);
      if (readOnly) this.#prepareToRead(schema);
      else this.#prepareFile(durability, schema);
    } catch (error) {
      this.close();
      throw explain(error, path);
    }
  }

  /** Each statement of `work` is atomic on its own. */
  attempt<T>(work: () => T): T {
    if (this.#isClosed) throw new GraphError("closed", `The store at ${this.path} is closed. Open it again.`);
    try {
      return work();
    } catch (error) {
      throw explain(error, this.path);
    }
  }

  /** All of `work` or none of it, with no other writer in between. */
  transaction<T>(work: () => T, begin: "BEGIN" | "BEGIN IMMEDIATE" = "BEGIN IMMEDIATE"): T {
    return this.attempt(() => {
      this.run(begin);
      try {
        const result = work();
        this.run("COMMIT");
        return result;
      } catch (error) {
        // SQLite has rolled back by itself after some errors, such as a full disk.
        if (this.#connection.isTransaction) this.run("ROLLBACK");
        throw error;
      }
    });
  }

  /** For work that will be tried again, and so need not block the event loop for more than `mostMs`. */
  withoutWaiting(work: () => void, mostMs = 0): void {
    this.script(`PRAGMA busy_timeout = ${mostMs}`);
    try {
      work();
    } finally {
      this.script(`PRAGMA busy_timeout = ${this.busyTimeoutMs}`);
    }
  }

  /** Gives the number of rows changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return Number(this.#statement(sql).run(...parameters).changes);
  }

  row<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#statement(sql).get(...parameters);
  }

  rows<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#statement(sql).all(...parameters);
  }

  /** Lets statements call `test` by this name. */
  define(name: string, test: (text: string) => boolean): void {
    this.#connection.function(name, (text: string) => Number(test(text)));
  }

  script(sql: string): void {
    this.#connection.exec(sql);
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    try {
      this.script("DETACH store");
    } catch {
      // It was never attached. Whatever was committed is in the file or its log in any case.
    }
    this.#statements.clear();
    this.#connection.close();
  }

  #statement(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#connection.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #prepareToRead({ isCurrent }: Schema): void {
    this.script("PRAGMA query_only = ON");
    if (this.transaction(() => isCurrent(this), "BEGIN")) return;
    throw new GraphError(
      "store-outdated",
      `${this.path} is empty or of an earlier release, and was left as it is. The next run upgrades it.`,
    );
  }

  #prepareFile(durability: Settings["durability"], { isCurrent, migrate }: Schema): void {
    // This refuses a file that is not ours to change, so it comes before anything that writes.
    const isReady = this.transaction(() => isCurrent(this), "BEGIN");
    makeDatabasePrivate(this.path);
    this.script(`PRAGMA store.page_size = ${PAGE_BYTES}`);
    this.#useWriteAheadLog();
    this.script(`
      PRAGMA store.secure_delete = ON;
      PRAGMA store.journal_size_limit = ${LOG_KEPT_BYTES};
      PRAGMA store.synchronous = ${durability === "power" ? "FULL" : "NORMAL"};
      PRAGMA fullfsync = ${durability === "power"};
    `);
    if (!isReady) this.transaction(() => migrate(this));
  }

  /** When several processes make this change at once, SQLite fails some of them without waiting. */
  #useWriteAheadLog(): void {
    const deadline = performance.now() + this.busyTimeoutMs;
    for (;;) {
      try {
        this.script("PRAGMA store.journal_mode = WAL");
        return;
      } catch (error) {
        if (!isLocked(error) || performance.now() >= deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
      }
    }
  }
}
