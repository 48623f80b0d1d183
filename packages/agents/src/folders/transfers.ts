import { relative, resolve } from "node:path";
import type { Database } from "../database.ts";

/** `begun` may have something in the store, and `stored` has all of it there. */
const STATES = ["queued", "begun", "stored", "delivered"] as const;

/** One version of a file, for one other host. */
export interface Sending {
  /** Never used again, and ordered by time. */
  key: string;
  host: string;
  /** The name of its folder. */
  folder: string;
  path: string;
  stamp: string;
  hash: string;
  size: number;
  /** As in a `Row`. */
  origin: string | null;
  /** It was there before its folder was sent to that host, which may have a copy. */
  isOld: boolean;
  state: (typeof STATES)[number];
}

/** A file that has come from another host. */
export interface Arrival {
  key: string;
  path: string;
  stamp: string;
  hash: string;
  /** The host and the name that it has there. */
  source: string;
  origin: string | null;
}

type SendingRow = Omit<Sending, "isOld" | "state"> & { is_old: number; state: 0 | 1 | 2 | 3 };

/** The part of the catalog that says which files have gone to other hosts, and which have come from them. */
export class Transfers {
  readonly #database: Database;
  readonly #dir: string;

  constructor(database: Database, dir: string) {
    this.#database = database;
    this.#dir = dir;
  }

  add({ key, host, folder, path, stamp, hash, size, origin, isOld, state }: Sending): void {
    this.#database.run(
      "INSERT INTO sendings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...[key, host, folder, relative(this.#dir, path), stamp, hash, size, origin],
      ...[Number(isOld), STATES.indexOf(state)],
    );
  }

  lastKey(): string {
    return this.#database.row<{ key: string | null }>("SELECT max(key) AS key FROM sendings")?.key ?? "";
  }

  /** The file's versions, the latest first. */
  sendingsOf(path: string): Sending[] {
    return this.#sendings("path = ? ORDER BY key DESC", relative(this.#dir, path));
  }

  oldest(host: string, folder: string, state: Sending["state"]): Sending | undefined {
    const where = "state = ? AND host = ? AND folder = ? ORDER BY key LIMIT 1";
    return this.#sendings(where, STATES.indexOf(state), host, folder)[0];
  }

  /** How many files are in this state, and their bytes, for each host and folder. */
  totals(state: Sending["state"]): { host: string; folder: string; count: number; size: number }[] {
    const sql = `SELECT host, folder, count(*) AS count, sum(size) AS size FROM sendings WHERE state = ? GROUP BY host, folder`;
    return this.#database.rows(sql, STATES.indexOf(state));
  }

  /** The folders with a file in this state. Unlike `totals`, it takes no longer for a long queue. */
  *lanes(state: Sending["state"]): Generator<Sending> {
    const order = "ORDER BY host, folder, key LIMIT 1";
    const next = (where: string, ...values: string[]): Sending | undefined =>
      this.#sendings(`state = ? AND ${where} ${order}`, STATES.indexOf(state), ...values)[0];
    for (let first = next("1"); first; ) {
      yield first;
      first = next("host = ? AND folder > ?", first.host, first.folder) ?? next("host > ?", first.host);
    }
  }

  setState({ key, host, path }: Sending, state: Sending["state"]): void {
    this.#database.run("UPDATE sendings SET state = ? WHERE key = ?", STATES.indexOf(state), key);
    if (state !== "delivered") return;
    const sql = "DELETE FROM sendings WHERE path = ? AND host = ? AND +state = 3 AND key < ?";
    this.#database.run(sql, relative(this.#dir, path), host, key);
  }

  restamp({ key }: Sending, stamp: string): void {
    this.#database.run("UPDATE sendings SET stamp = ? WHERE key = ?", stamp, key);
  }

  remove({ key }: Sending): void {
    this.#database.run("DELETE FROM sendings WHERE key = ?", key);
  }

  /** For a file that is gone, so that one which takes its name is new. An arrival's key stays, and still marks a repeat. */
  forget(path: string): void {
    const stored = relative(this.#dir, path);
    this.#database.run("DELETE FROM sendings WHERE path = ? AND +state IN (0, 3)", stored);
    this.#database.run("UPDATE arrivals SET path = NULL, source = NULL WHERE path = ?", stored);
  }

  paths(): string[] {
    return this.#database
      .rows<{ path: string }>("SELECT path FROM sendings UNION SELECT path FROM arrivals WHERE path NOT NULL")
      .map(({ path }) => resolve(this.#dir, path));
  }

  /** Without an `arrival`, it only notes that this key has been dealt with. */
  arrive(key: string, arrival?: Omit<Arrival, "key">): void {
    const { stamp = null, hash = null, source = null, origin = null } = arrival ?? {};
    const path = arrival ? relative(this.#dir, arrival.path) : null;
    this.#database.transaction(() => {
      const sql = "UPDATE arrivals SET path = NULL, source = NULL WHERE path = ? OR source = ?";
      this.#database.run(sql, path, source);
      this.#database.run(
        "REPLACE INTO arrivals VALUES (?, ?, ?, ?, ?, ?)",
        key,
        path,
        stamp,
        hash,
        source,
        origin,
      );
    });
  }

  hasArrived(key: string): boolean {
    return this.#database.row("SELECT 1 FROM arrivals WHERE key = ?", key) !== undefined;
  }

  arrival(by: "key" | "path" | "source", value: string): Arrival | undefined {
    const row = this.#database.row<Arrival>(
      `SELECT * FROM arrivals WHERE ${by} = ? AND path NOT NULL`,
      by === "path" ? relative(this.#dir, value) : value,
    );
    return row && { ...row, path: resolve(this.#dir, row.path) };
  }

  #sendings(where: string, ...values: (string | number)[]): Sending[] {
    return this.#database
      .rows<SendingRow>(`SELECT * FROM sendings WHERE ${where}`, ...values)
      .map(({ is_old, state, path, ...row }) => ({
        ...row,
        path: resolve(this.#dir, path),
        isOld: is_old === 1,
        state: STATES[state],
      }));
  }
}
