import { hashOf, type Notes } from "./notes.ts";

/** A file as a caller last knew it. */
interface Seen {
  size: number;
  /** Of its first `hashed` bytes. The caller has appended the rest. */
  hash: string;
  hashed: number;
  /** How often it was read like this. */
  reads: number;
}

const seenIn = (bytes: Uint8Array): Seen => ({
  size: bytes.length,
  hash: hashOf(bytes),
  hashed: bytes.length,
  reads: 0,
});

/** Whoever reads and writes: a run, one item of a map in it, or a program that opened the files. */
export class Caller {
  readonly signal: AbortSignal | undefined;
  readonly #notes: Notes;
  readonly #item: number | null;
  readonly #key: string | undefined;

  /** `key` is the same when a call is made again. */
  constructor(notes: Notes, call: { key?: string; index?: number | null; signal?: AbortSignal } = {}) {
    this.#notes = notes;
    this.#item = call.index ?? null;
    this.#key = call.key;
    this.signal = call.signal;
  }

  #seen(path: string): Seen | undefined {
    const note = this.#notes.get(`seen ${this.#item} ${path}`);
    return note === undefined ? undefined : JSON.parse(note);
  }

  #see(path: string, seen: Seen): void {
    this.#notes.set(`seen ${this.#item} ${path}`, JSON.stringify(seen));
  }

  hasRead(path: string): boolean {
    return this.#seen(path) !== undefined;
  }

  read(path: string, bytes: Uint8Array): void {
    const [before, seen] = [this.#seen(path), seenIn(bytes)];
    this.#see(path, { ...seen, reads: before?.hash === seen.hash ? before.reads + 1 : 1 });
  }

  /** Two reads may be those of two branches, and then the one that did not write is now out of date. */
  #seenByOne(path: string): Seen | undefined {
    const seen = this.#seen(path);
    return seen && seen.reads <= 1 ? seen : undefined;
  }

  wrote(path: string, bytes: Uint8Array): void {
    if (this.#seenByOne(path)) this.#see(path, seenIn(bytes));
  }

  appended(path: string, length: number): void {
    const seen = this.#seenByOne(path);
    if (seen) this.#see(path, { ...seen, size: seen.size + length });
  }

  /** Whether the caller has read the file, and only the caller has changed it since. */
  knows(path: string, size: number, bytes: Uint8Array): boolean {
    const seen = this.#seen(path);
    return seen?.size === size && seen.hash === hashOf(bytes.subarray(0, seen.hashed));
  }

  /** Where in the file this same call began to write, if it has been made before. */
  earlierStart(path: string): number | undefined {
    const note = this.#key && this.#notes.get(`call ${this.#key} ${path}`);
    return note ? Number(note) : undefined;
  }

  /** Undefined if the call has left nothing after all. */
  starts(path: string, position: number | undefined): void {
    if (this.#key) this.#notes.set(`call ${this.#key} ${path}`, String(position ?? ""));
  }
}
