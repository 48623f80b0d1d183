import { hashOf, type Notes } from "./notes.ts";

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

  /** The size that the file should have, and the length and hash of the part that the caller has seen. */
  #seen(path: string): [size: number, length: number, hash: string] | undefined {
    const note = this.#notes.get(`seen ${this.#item} ${path}`);
    return note === undefined ? undefined : JSON.parse(note);
  }

  #see(path: string, size: number, length: number, hash: string): void {
    this.#notes.set(`seen ${this.#item} ${path}`, JSON.stringify([size, length, hash]));
  }

  hasRead(path: string): boolean {
    return this.#seen(path) !== undefined;
  }

  saw(path: string, bytes: Uint8Array): void {
    this.#see(path, bytes.length, bytes.length, hashOf(bytes));
  }

  appended(path: string, length: number): void {
    const seen = this.#seen(path);
    if (seen) this.#see(path, seen[0] + length, seen[1], seen[2]);
  }

  /** Whether the caller has read the file, and only the caller has changed it since. */
  knows(path: string, size: number, bytes: Uint8Array): boolean {
    const seen = this.#seen(path);
    return seen?.[0] === size && seen[2] === hashOf(bytes.subarray(0, seen[1]));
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
