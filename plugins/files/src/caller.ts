import type { ToolCallContext } from "@graph/runtime";
import { hashOf, type Notes } from "./notes.ts";

/** A file as a caller last knew it. */
interface Seen {
  size: number;
  /** Of its first `hashed` bytes. The caller has appended the rest. */
  hash: string;
  hashed: number;
  /** How many visits have read it like this. */
  readers: number;
}

const seenIn = (bytes: Uint8Array): Seen => ({
  size: bytes.length,
  hash: hashOf(bytes),
  hashed: bytes.length,
  readers: 0,
});

type Call = Partial<Pick<ToolCallContext, "key" | "partOf" | "signal">>;

/**
 * Whoever reads and writes: one visit of a node, or a program that opened the files. A visit that has not read a file
 * itself goes by what its item of a map, or else its run, has read.
 */
export class Caller {
  readonly signal: AbortSignal | undefined;
  readonly #notes: Notes;
  readonly #visit: string;
  readonly #item: string;
  readonly #key: string | undefined;

  /** `key` is the same when a call is made again. */
  constructor(notes: Notes, { key, partOf, signal }: Call = {}) {
    this.#notes = notes;
    this.#visit = `visit ${partOf?.visit}`;
    this.#item = `item ${partOf?.item}`;
    this.#key = key;
    this.signal = signal;
  }

  #seenBy(who: string, path: string): Seen | undefined {
    const note = this.#notes.get(`seen ${who} ${path}`);
    return note === undefined ? undefined : JSON.parse(note);
  }

  #seen(path: string): Seen | undefined {
    return this.#seenBy(this.#visit, path) ?? this.#seenBy(this.#item, path);
  }

  #see(who: string, path: string, seen: Seen): void {
    this.#notes.set(`seen ${who} ${path}`, JSON.stringify(seen));
  }

  hasRead(path: string): boolean {
    return this.#seen(path) !== undefined;
  }

  read(path: string, bytes: Uint8Array): void {
    const seen = seenIn(bytes);
    const [own, shared] = [this.#seenBy(this.#visit, path), this.#seenBy(this.#item, path)];
    const before = shared?.hash === seen.hash ? shared.readers : 0;
    const isCounted = before > 0 && own?.hash === seen.hash;
    this.#see(this.#visit, path, { ...seen, readers: 1 });
    this.#see(this.#item, path, { ...seen, readers: isCounted ? before : before + 1 });
  }

  #change(path: string, after: (before: Seen) => Seen): void {
    const [own, shared] = [this.#seen(path), this.#seenBy(this.#item, path)];
    if (own) this.#see(this.#visit, path, after(own));
    // Two readers may be on two branches, and then the one that did not write is now out of date.
    if (shared && shared.readers <= 1) this.#see(this.#item, path, after(shared));
  }

  wrote(path: string, bytes: Uint8Array): void {
    this.#change(path, () => seenIn(bytes));
  }

  appended(path: string, length: number): void {
    this.#change(path, (seen) => ({ ...seen, size: seen.size + length }));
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
