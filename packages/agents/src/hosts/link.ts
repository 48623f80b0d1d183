import type { Json, Store } from "@graph/runtime";
import { digest } from "../digest.ts";

/** A host's record, or one of the two lists that each host has for what is sent to it. */
export type Shelf = "hosts" | `${"files" | "messages"} ${string}`;

/** Describes bytes that are stored with it. Few of them are in `data`, and more in records of their own. */
export interface Contents {
  size: number;
  hash: string;
  data?: string;
}

export interface Entry {
  key: string;
  value: Json;
}

/** A list is read whole, so its records must be small. */
const MOST_INLINE_BYTES = 16 * 2 ** 10;
/** Each is one query, which must end within the store's timeout on a slow link too. */
const PART_BYTES = 512 * 2 ** 10;
const PAGE = 64;

const encoded = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64");
const partsIn = (size: number): number => (size > MOST_INLINE_BYTES ? Math.ceil(size / PART_BYTES) : 0);

/** One colony's records in the store. Each method is safe to repeat. */
export class Link {
  readonly #store: Store;
  readonly #colony: string;
  readonly #signal: AbortSignal;

  /** A cut link may leave a query hanging for a minute. Once `signal` aborts, nobody waits for one. */
  constructor(store: Store, colony: string, signal: AbortSignal) {
    this.#store = store;
    this.#colony = colony;
    this.#signal = signal;
  }

  /** In the order of their keys. */
  async *list(shelf: Shelf): AsyncGenerator<Entry> {
    for (let after: string | undefined; ; ) {
      const query = { kind: this.#kind(shelf), now: Date.now(), after, limit: PAGE };
      const page = await this.#ask(() => this.#store.records(query));
      for (const { key, value = null } of page) yield { key, value };
      after = page[PAGE - 1]?.key;
      if (after === undefined) return;
    }
  }

  async get(shelf: Shelf | `${Shelf} parts`, key: string): Promise<Json | undefined> {
    const query = { kind: this.#kind(shelf), key, now: Date.now() };
    return (await this.#ask(() => this.#store.records(query)))[0]?.value;
  }

  /** With no `value`, it removes the record. False if the record was not as `expected`. */
  swap(
    shelf: Shelf | `${Shelf} parts`,
    key: string,
    expected: Json | undefined,
    value?: Json | object,
    expiresAt?: number,
  ): Promise<boolean> {
    const record = { kind: this.#kind(shelf), key, value: value as Json | undefined, expiresAt };
    return this.#ask(() => this.#store.swapRecord(record, expected, Date.now()));
  }

  /** The record comes after its parts, so whoever sees it can read them all. Gives its value. */
  async put(shelf: Shelf, key: string, label: object, bytes: Uint8Array, expiresAt?: number): Promise<Json> {
    const parts = partsIn(bytes.length);
    const contents: Contents = { size: bytes.length, hash: digest(bytes) };
    const value = { ...label, ...contents, ...(parts === 0 && { data: encoded(bytes) }) };
    for (let at = 0; at < parts; at++) {
      const part = encoded(bytes.subarray(at * PART_BYTES, (at + 1) * PART_BYTES));
      await this.swap(`${shelf} parts`, `${key} ${at}`, undefined, part, expiresAt);
    }
    await this.swap(shelf, key, undefined, value, expiresAt);
    return value;
  }

  /** Undefined if a part is missing or has been changed. */
  async read(shelf: Shelf, key: string, { size, hash, data = "" }: Contents): Promise<Buffer | undefined> {
    const parts = [Buffer.from(data, "base64")];
    for (let at = 0; at < partsIn(size); at++) {
      const part = await this.get(`${shelf} parts`, `${key} ${at}`);
      if (typeof part !== "string" || part.length > 2 * PART_BYTES) return undefined;
      parts.push(Buffer.from(part, "base64"));
    }
    const bytes = Buffer.concat(parts);
    return bytes.length === size && digest(bytes) === hash ? bytes : undefined;
  }

  /** A swap needs the present value, which `bytes` saves reading again. */
  async removeParts(shelf: Shelf, key: string, size: number, bytes?: Uint8Array): Promise<void> {
    for (let at = 0; at < partsIn(size); at++) {
      const part = bytes
        ? encoded(bytes.subarray(at * PART_BYTES, (at + 1) * PART_BYTES))
        : await this.get(`${shelf} parts`, `${key} ${at}`);
      if (part !== undefined) await this.swap(`${shelf} parts`, `${key} ${at}`, part);
    }
  }

  /** Tells the shelf's readers to look now. It may be lost, so they also poll. */
  ring(shelf: Shelf): void {
    const event = { event: "warning", at: Date.now(), code: "changed", message: "" } as const;
    this.#store.announce?.(this.#kind(shelf), { event, position: 0 });
  }

  /** Gives the function that stops it. */
  listen(shelf: Shelf, hear: () => void): () => void {
    return this.#store.follow?.(this.#kind(shelf), hear) ?? (() => {});
  }

  #kind(shelf: string): string {
    return `colony ${this.#colony} ${shelf}`;
  }

  #ask<T>(query: () => T | Promise<T>): Promise<T> {
    const signal = this.#signal;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const answer = Promise.resolve(query());
      const leave = (): void => reject(signal.reason);
      signal.addEventListener("abort", leave);
      answer.then(resolve, reject).finally(() => signal.removeEventListener("abort", leave));
    });
  }
}

/** Later than `last` even if the clock has been set back. The random end keeps a restored catalog from repeating one. */
export function nextKey(last: string): string {
  const time = Math.max(Date.now() * 1000, (Number.parseInt(last, 10) || 0) + 1);
  return `${String(time).padStart(16, "0")}-${crypto.randomUUID()}`;
}
