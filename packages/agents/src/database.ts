import { dirname } from "node:path";
import { createPrivateFile, makeDatabasePrivate, makePrivateFolder } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";

type Parameter = string | number | null;

const isLocked = (error: unknown): boolean => /database is locked/.test(messageOf(error));

/** A SQLite file of the leader's. Each of `migrations` makes the next version, from 1 on. */
export class Database {
  readonly #connection: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  /** With `isExclusive`, no other process can open the file until this one ends, even by a crash. */
  constructor(path: string, migrations: readonly string[], { isExclusive = false } = {}) {
    let connection: DatabaseSyncInstance | undefined;
    try {
      makePrivateFolder(dirname(path));
      createPrivateFile(path);
      // The binding closes an attached file at once, and its main file only at garbage collection.
      connection = new DatabaseSync(":memory:", { timeout: isExclusive ? 0 : 5000 });
      connection.prepare("ATTACH ? AS file").run(path);
      if (isExclusive) connection.exec("PRAGMA file.locking_mode = EXCLUSIVE");
      const { user_version: version } = connection.prepare("PRAGMA file.user_version").get();
      if (version > migrations.length)
        throw new GraphError("newer-version", `${path} is from a newer Graph. Upgrade.`);
      makeDatabasePrivate(path);
      connection.exec(`
        PRAGMA file.journal_mode = WAL; PRAGMA file.synchronous = NORMAL; BEGIN IMMEDIATE;
        ${migrations.slice(version).join(";")}; PRAGMA file.user_version = ${migrations.length}; COMMIT`);
    } catch (error) {
      connection?.close();
      if (GraphError.is(error)) throw error;
      if (isExclusive && isLocked(error))
        throw new GraphError("leader-exists", `Another leader is running, and holds ${path}.`);
      throw new GraphError("store-unavailable", `Cannot use ${path}: ${messageOf(error)}.`);
    }
    this.#connection = connection;
  }

  run(sql: string, ...parameters: Parameter[]): void {
    this.#statement(sql).run(...parameters);
  }

  row<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#statement(sql).get(...parameters);
  }

  rows<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#statement(sql).all(...parameters);
  }

  /** Runs `work` in a transaction, or as part of the one that is open. */
  transaction<T>(work: () => T): T {
    this.run("SAVEPOINT work");
    try {
      return work();
    } catch (error) {
      if (this.#connection.isTransaction) this.run("ROLLBACK TO work");
      throw error;
    } finally {
      if (this.#connection.isTransaction) this.run("RELEASE work");
    }
  }

  close(): void {
    if (!this.#connection.isOpen) return;
    this.#connection.exec("DETACH file");
    this.#connection.close();
  }

  #statement(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
