import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { basename, dirname } from "node:path";
import { createPrivateFile } from "@graph/runtime";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { isLocked } from "./faults.ts";

const HOLDER_NAME = /^[0-9a-f-]{36}$/;
const TOUCH_MS = 5000;
/** How long a holder that is blocked or stopped keeps its runs. */
const LONGEST_SILENCE_MS = 600_000;
/** When a machine wakes from sleep, or its clock is set, every holder seems silent until its next touch. */
const GRACE_MS = 3 * TOUCH_MS;

/**
 * Tells live holders from dead ones. Each keeps an empty file beside the database locked, and the operating system
 * unlocks it when the process ends. No pid or host name is involved, so none can mislead. A holder also touches its
 * file every few seconds, and one that has not for ten minutes counts as dead.
 * The locks are SQLite's, because Node has none, and they also tell two stores in one process apart.
 */
export class Holders {
  readonly #databasePath: string;
  readonly #prefix: string;
  readonly #name = randomUUID();
  /** The holders that seemed silent: the time of their last touch, and when that was first noticed. */
  readonly #silent = new Map<string, { touchedAt: number; noticedAt: number }>();
  #lock: DatabaseSyncInstance | undefined;
  #timer: NodeJS.Timeout | undefined;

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
    this.#timer = setInterval(() => tidy(() => utimesSync(file, new Date(), new Date())), TOUCH_MS).unref();
    return this.#name;
  }

  isAlive(name: string): boolean {
    return name === this.#name || (isFileLocked(this.#prefix + name) && !this.#isSilent(name));
  }

  /** Every lease of this store is free from now on. */
  leave(): void {
    if (!this.#lock) return;
    clearInterval(this.#timer);
    this.#lock.close();
    this.#lock = undefined;
    tidy(() => rmSync(this.#prefix + this.#name));
  }

  #isSilent(name: string): boolean {
    const touchedAt = statSync(this.#prefix + name, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - touchedAt < LONGEST_SILENCE_MS - GRACE_MS) return false;
    const known = this.#silent.get(name);
    if (known?.touchedAt === touchedAt) return performance.now() - known.noticedAt >= GRACE_MS;
    this.#silent.set(name, { touchedAt, noticedAt: performance.now() });
    return false;
  }

  #sweep(): void {
    const start = basename(this.#prefix);
    for (const file of readdirSync(dirname(this.#prefix))) {
      const name = file.slice(start.length);
      if (!file.startsWith(start) || !HOLDER_NAME.test(name)) continue;
      tidy(() => {
        if (!isFileLocked(this.#prefix + name)) rmSync(this.#prefix + name);
      });
    }
  }
}

function isFileLocked(file: string): boolean {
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

function tidy(work: () => void): void {
  try {
    work();
  } catch {
    // A file that is left, or a touch that is missed, does no harm, and each is tried again.
  }
}
