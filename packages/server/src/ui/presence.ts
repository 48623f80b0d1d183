import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "@graph/runtime";
import type { Json } from "@graph/spec/json";

const KIND = "chat-readers/1";
const KEPT_MS = 60 * 60_000;

/** `last` is the reader who left last. */
type Readers = { now: string[]; last?: string };

/**
 * Who is reading a run's stream. It is kept in the store, since a page that reloads may reach another process.
 * A run has a record from its first reader until one has read it to its end.
 */
export class Presence {
  readonly #store: Store;
  readonly #key: string;
  readonly #reader = crypto.randomUUID();

  constructor(store: Store, run: string) {
    this.#store = store;
    // The record may outlast its run's erasure, and a caller may have chosen the id.
    this.#key = createHash("sha256").update(run).digest("hex");
  }

  async isUnread(): Promise<boolean> {
    return (await this.#read()) !== undefined;
  }

  /** For a page that was given the chat without this run's reply, and may ask for it only after it has ended. */
  markUnread(): Promise<void> {
    return this.#change((readers) => readers);
  }

  join(): Promise<void> {
    return this.#change(({ now }) => ({ now: [...now, this.#reader] }));
  }

  finish(): Promise<void> {
    return this.#change((readers) => {
      const now = readers.now.filter((each) => each !== this.#reader);
      return now.length > 0 ? { now } : undefined;
    });
  }

  /** Leaves before the end. True if nobody has read the stream for `seconds` since. */
  async leave(seconds: number): Promise<boolean> {
    const last = this.#reader;
    await this.#change(({ now }) => ({ now: now.filter((each) => each !== last), last }));
    if (seconds * 1000 >= KEPT_MS) return false;
    await sleep(seconds * 1000, undefined, { ref: false });
    const readers = await this.#read();
    return readers?.last === last && readers.now.length === 0;
  }

  async #read(): Promise<Readers | undefined> {
    const [record] = await this.#store.records({ kind: KIND, key: this.#key, now: Date.now() });
    return record?.value as Readers | undefined;
  }

  async #change(change: (readers: Readers) => Readers | undefined): Promise<void> {
    for (let isDone = false; !isDone; ) {
      const earlier = await this.#read();
      const value = change(earlier ?? { now: [] });
      const now = Date.now();
      const record = { kind: KIND, key: this.#key, ...(value && { value }), expiresAt: now + KEPT_MS };
      isDone = await this.#store.swapRecord(record, earlier as Json | undefined, now);
    }
  }
}
