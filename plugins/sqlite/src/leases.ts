import { type Lease, storeErrors } from "@graph/runtime";
import type { Database } from "./database.ts";
import { Holders } from "./holders.ts";
import { encodeName } from "./names.ts";

const RETRY_MS = 250;

/** A run's row has the token of its lease: the holder's name, a slash and a count. */
export class Leases {
  readonly #database: Database;
  readonly #holders: Holders;
  /** Released here, by token, but the file could not be told yet. */
  readonly #owed = new Map<string, Lease>();
  readonly #probed = new Map<string, boolean>();
  #retry: NodeJS.Timeout | undefined;
  #issued = 0;
  #isClosed = false;

  constructor(database: Database) {
    this.#database = database;
    this.#holders = new Holders(database.path);
    database.define("is_held", (token) => this.#isLive(token, this.#probed));
  }

  /** Call it in a transaction. */
  take(id: string): Lease | undefined {
    const row = this.#database.row<{ lease: string | null }>(
      "SELECT lease FROM runs WHERE id = ?",
      encodeName(id),
    );
    if (!row) throw storeErrors.unknownRun(id);
    if (row.lease !== null && this.#isLive(row.lease)) return undefined;
    const token = `${this.#holders.join()}/${++this.#issued}`;
    this.#database.run("UPDATE runs SET lease = ? WHERE id = ?", token, encodeName(id));
    return { id, token };
  }

  /** For a query that calls `is_held(lease)`. Each holder is probed once, however many runs it has. */
  probing<T>(query: () => T): T {
    this.#probed.clear();
    return query();
  }

  /** Never throws: it follows a failed append, whose error says more. */
  release(lease: Lease): void {
    if (this.#isClosed) return;
    const isFailing = this.#owed.size > 0;
    this.#owed.set(lease.token, lease);
    if (isFailing) this.#settleNow();
    else this.#settle();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#retry);
    this.#holders.leave();
  }

  #isLive(token: string, probed = new Map<string, boolean>()): boolean {
    if (this.#owed.has(token)) return false;
    const holder = token.slice(0, token.indexOf("/"));
    const isAlive = probed.get(holder) ?? this.#holders.isAlive(holder);
    probed.set(holder, isAlive);
    return isAlive;
  }

  #settleNow(): void {
    this.#database.withoutWaiting(() => this.#settle());
  }

  #settle(): void {
    clearTimeout(this.#retry);
    try {
      for (const { id, token } of this.#owed.values()) {
        this.#database.run("UPDATE runs SET lease = NULL WHERE id = ? AND lease = ?", encodeName(id), token);
        this.#owed.delete(token);
      }
    } catch {
      this.#retry = setTimeout(() => this.#settleNow(), RETRY_MS).unref();
    }
  }
}
