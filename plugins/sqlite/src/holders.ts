import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { createPrivateFile } from "@graph/runtime/internal";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { isLocked } from "./faults.ts";

const HOLDER_NAME = /^[0-9a-f-]{36}$/;

/**
 * Tells live holders from dead ones. Each keeps an empty file beside the database locked, and the operating system
 * unlocks it when the process ends. No pid, host name or clock is involved, so none can mislead.
 * The locks are SQLite's, because Node has none, and they also tell two stores in one process apart.
 */
export class Holders {
  readonly #databasePath: string;
  readonly #prefix: string;
  readonly #name = randomUUID();
  #lock: DatabaseSyncInstance | undefined;

  constructor(databasePath: string) {
    this.#databasePath = databasePath;
    this.#prefix = `${databasePath}-holder-`;
  }

  /** Gives this store's name. Call it in a transaction, or another store could sweep the file before it is locked. */
  join(): string {
    const file = this.#prefix + this.#name;
    if (this.#lock && existsSync(file)) return this.#name;
    this.leave();
    this.#sweep();
    // Beside another user's database, that user must be able to probe it.
    if (statSync(this.#databasePath, { throwIfNoEntry: false })?.uid === process.geteuid?.())
      createPrivateFile(file);
    const lock = new DatabaseSync(file);
    try {
      lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    } catch (error) {
      lock.close();
      throw error;
    }
    this.#lock = lock;
    return this.#name;
  }

  isAlive(name: string): boolean {
    if (name === this.#name) return true;
    const file = this.#prefix + name;
    let probe: DatabaseSyncInstance | undefined;
    try {
      probe = new DatabaseSync(file, { readOnly: true });
      probe.exec("PRAGMA schema_version");
      return false;
    } catch (error) {
      if (isLocked(error)) return true;
      if (existsSync(file)) throw error;
      return false;
    } finally {
      probe?.close();
    }
  }

  /** Every lease of this store is free from now on. */
  leave(): void {
    if (!this.#lock) return;
    this.#lock.close();
    this.#lock = undefined;
    tidy(() => rmSync(this.#prefix + this.#name));
  }

  #sweep(): void {
    const start = basename(this.#prefix);
    for (const file of readdirSync(dirname(this.#prefix))) {
      const name = file.slice(start.length);
      if (!file.startsWith(start) || !HOLDER_NAME.test(name)) continue;
      tidy(() => {
        if (!this.isAlive(name)) rmSync(this.#prefix + name);
      });
    }
  }
}

function tidy(remove: () => void): void {
  try {
    remove();
  } catch {
    // A file that nobody has locked does no harm, and the next holder tries again.
  }
}
