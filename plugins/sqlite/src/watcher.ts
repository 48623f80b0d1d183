import type { Lease } from "@graph/runtime";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";

const POLL_MS = 50;

/** Tells holders of new messages. One timer and one query serve any number of runs. */
export class Watcher {
  readonly #database: Database;
  readonly #watched = new Map<string, { token: string; notify(): void }>();
  #timer: NodeJS.Timeout | undefined;
  #lastSeen = 0;

  constructor(database: Database) {
    this.#database = database;
  }

  add({ id, token }: Lease, notify: () => void): void {
    const database = this.#database;
    const hasMessages = database.attempt(() => {
      if (!this.#timer) this.#start();
      return database.row("SELECT 1 FROM inbox WHERE run = ?", encodeName(id));
    });
    this.#watched.set(id, { token, notify });
    // One may have come since the holder last looked.
    if (hasMessages) notify();
  }

  remove({ id, token }: Lease): void {
    if (this.#watched.get(id)?.token === token) this.#watched.delete(id);
    if (this.#watched.size === 0) this.close();
  }

  notify(id: string): void {
    this.#watched.get(id)?.notify();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#watched.clear();
  }

  #start(): void {
    const last = this.#database.row<{ serial: number | null }>("SELECT max(serial) AS serial FROM inbox");
    this.#lastSeen = last?.serial ?? 0;
    this.#timer = setInterval(() => this.#poll(), POLL_MS).unref();
  }

  #poll(): void {
    for (const id of this.#runsWithNews()) this.notify(id);
  }

  #runsWithNews(): Set<string> {
    try {
      const rows = this.#database.rows<{ serial: number; run: string }>(
        "SELECT serial, run FROM inbox WHERE serial > ? ORDER BY serial",
        this.#lastSeen,
      );
      const ids = new Set(rows.map(({ run }) => decodeName(run)));
      this.#lastSeen = rows.at(-1)?.serial ?? this.#lastSeen;
      return ids;
    } catch {
      // A timer has nobody to throw to. Each holder now reads its own inbox, and meets the fault there.
      return new Set(this.#watched.keys());
    }
  }
}
