import type { MemoryPage, StoredWrite } from "../extensions/store.ts";

interface Row {
  write: StoredWrite;
  serial: number;
  /** The serial of its key's first write. */
  rank: number;
  /** That of the write which put it out of date. */
  until: number;
}

/** The memory store's writes to one memory. */
export class MemoryLog {
  /** By run, the version that it needs. */
  readonly readers: Map<string, number> = new Map();
  /** No earlier version can be read. */
  floor: number;
  #rows: Row[] = [];
  #outdated = 0;
  #version = 0;
  readonly #current = new Map<string, Row[]>();

  constructor(floor: number) {
    this.floor = floor;
  }

  get version(): number {
    return this.#version;
  }

  /** False if the write changes nothing. */
  add(write: StoredWrite, serial: number): boolean {
    const rows = this.#current.get(write.key) ?? [];
    if (write.ifAbsent && rows.length > 0) return false;
    const row = { write, serial, rank: rows[0]?.rank ?? serial, until: Infinity };
    this.#version = serial;
    this.#rows.push(row);
    this.#current.set(write.key, rows);
    for (const old of rows.splice(0, rows.push(row) - (write.append ? (write.limit ?? Infinity) : 1))) {
      old.until = serial;
      this.#outdated++;
    }
    return true;
  }

  read(after: number, version: number = this.#version): MemoryPage {
    const isWhole = after < this.floor || after > version;
    const from = isWhole ? 0 : this.#rows.findLastIndex(({ serial }) => serial <= after) + 1;
    const rows = this.#rows.slice(from).filter(({ serial, until }) => serial <= version && until > version);
    return { version, isWhole, writes: rows.sort((a, b) => a.rank - b.rank).map(({ write }) => write) };
  }

  /** Forgets a run, and gives the writes that no other is old enough to need. */
  release(id: string): StoredWrite[] {
    return this.readers.delete(id) ? this.dropUnneeded() : [];
  }

  /** How many writes are not outdated. */
  get size(): number {
    return this.#rows.length - this.#outdated;
  }

  /** Outdates a thread's writes, as of the version `serial`. */
  outdate(thread: string, serial: number): void {
    for (const [key, rows] of this.#current) {
      const kept = rows.filter((row) => row.write.thread !== thread);
      if (kept.length === rows.length) continue;
      for (const row of rows) if (row.write.thread === thread) row.until = serial;
      this.#outdated += rows.length - kept.length;
      this.#version = this.floor = serial;
      if (kept.length > 0) this.#current.set(key, kept);
      else this.#current.delete(key);
    }
  }

  dropUnneeded(): StoredWrite[] {
    if (this.#outdated === 0) return [];
    let oldest = Number.MAX_VALUE;
    for (const version of this.readers.values()) oldest = Math.min(oldest, version);
    const gone = this.#rows.filter(({ until }) => until <= oldest);
    if (gone.length > 0) this.#rows = this.#rows.filter(({ until }) => until > oldest);
    this.#outdated -= gone.length;
    for (const { until } of gone) this.floor = Math.max(this.floor, until);
    return gone.map(({ write }) => write);
  }
}
