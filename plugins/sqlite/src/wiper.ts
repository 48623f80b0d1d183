import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "./database.ts";
import { locked } from "./faults.ts";

/** A rewrite holds up every writer, so the next one waits this many times as long as the last took. */
const REST_PER_WORK = 9;
const CHECKPOINT_MS = 100;

/** Deleted rows are overwritten in the file, but the log has their earlier pages. False if a reader has it in use. */
export function emptyLog(database: Database, waitMs = 0): boolean {
  let isEmpty = false;
  database.withoutWaiting(() => {
    isEmpty = !database.row<{ busy: number }>("PRAGMA store.wal_checkpoint(TRUNCATE)")?.busy;
  }, waitMs);
  return isEmpty;
}

/**
 * Leaves nothing that was ever deleted in the file or its log. `secure_delete` alone misses what was freed
 * before it was set, and the copies that rows leave behind when they move between pages.
 */
export class Wiper {
  readonly #database: Database;
  readonly #closed = new AbortController();
  #restsUntil = 0;
  /** The wipe that has not begun, which serves all who ask until it does. */
  #next: Promise<void> | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  wipe(): Promise<void> {
    this.#next ??= this.#wipeAfterRest();
    return this.#next;
  }

  close(): void {
    this.#closed.abort();
  }

  async #wipeAfterRest(): Promise<void> {
    const database = this.#database;
    await this.#sleep(this.#restsUntil - performance.now());
    this.#next = undefined;
    const began = performance.now();
    database.attempt(() => database.script("VACUUM store"));
    let isEmpty = database.attempt(() => emptyLog(database, CHECKPOINT_MS));
    const ended = performance.now();
    this.#restsUntil = ended + REST_PER_WORK * (ended - began);
    while (!isEmpty) {
      if (performance.now() - ended > database.busyTimeoutMs) throw locked(database.path, "");
      await this.#sleep(CHECKPOINT_MS);
      isEmpty = database.attempt(() => emptyLog(database, CHECKPOINT_MS));
    }
  }

  /** Closing cuts it short, and the next statement then says that the store is closed. */
  #sleep(ms: number): Promise<void> {
    return sleep(Math.max(ms, 0), undefined, { signal: this.#closed.signal }).catch(() => {});
  }
}
