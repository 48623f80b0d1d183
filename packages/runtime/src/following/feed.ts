import type { Listener } from "../events.ts";
import type { Store, StoredRun } from "../extensions/store.ts";
import type { Environment } from "../secrets/environment.ts";
import { storeErrors } from "../stores/errors.ts";
import { endsReplyOf, type Followed, Reader, type Token } from "./reader.ts";

/** How often to look at a run that another process holds. It looks less often while nothing happens. */
const FIRST_POLL_MS = 25;
const LONGEST_POLL_MS = 200;
/** In a store that gives notices, polling only makes up for those that are lost. */
const BACKUP_POLL_MS = 1000;

interface Held {
  length: number;
  /** By visit, the reply that is coming in, for a reader who joins in the middle of it. */
  replies: Map<number, Token[]>;
}

export interface Following {
  after: number;
  /** Asked whenever the reader has all the events of a run that this process does not hold. */
  isOver(run: StoredRun): boolean | Promise<boolean>;
  signal?: AbortSignal;
  /** Fills the credentials in. */
  environment?: Environment;
}

/** Gives readers the events of runs: as they happen if this process holds the run, and else from the store. */
export class Feed {
  readonly #store: Store;
  readonly #assertOpen: () => void;
  readonly #held = new Map<string, Held>();
  readonly #readers = new Map<string, Set<Reader>>();

  constructor(store: Store, assertOpen: () => void) {
    this.#store = store;
    this.#assertOpen = assertOpen;
  }

  /** For as long as this process holds a run, `listener` must hear its events. */
  hold(id: string, length: number): { listener: Listener; release(): void } {
    const held: Held = { length, replies: new Map() };
    this.#held.set(id, held);
    return {
      listener: (event, { position }) => {
        held.length = position;
        if (event.event === "token") {
          const parts = held.replies.get(event.task) ?? [];
          const last = parts.at(-1);
          if (last?.kind === event.kind) last.text += event.text;
          else held.replies.set(event.task, [...parts, { ...event }]);
        } else if (held.replies.size > 0) held.replies.delete(endsReplyOf(event) ?? 0);
        for (const reader of this.#readers.get(id) ?? []) reader.add(event, position);
      },
      release: () => {
        if (this.#held.get(id) === held) this.#held.delete(id);
        for (const reader of this.#readers.get(id) ?? []) reader.notify();
      },
    };
  }

  /** Has every reader find that the runtime is closed. */
  close(): void {
    for (const readers of this.#readers.values()) for (const reader of readers) reader.notify();
  }

  async *read(
    id: string,
    { after, isOver, signal, environment }: Following,
  ): AsyncGenerator<Followed[], void> {
    const store = this.#store;
    const reader = new Reader(store, after);
    const readers = this.#readers.get(id) ?? new Set();
    this.#readers.set(id, readers.add(reader));
    signal?.addEventListener("abort", reader.notify);
    const { length = 0, replies } = this.#held.get(id) ?? {};
    reader.length = length;
    for (const token of [...(replies?.values() ?? [])].flat()) reader.add({ ...token }, length);

    let unfollow: (() => void) | undefined;
    try {
      for (let pollMs = FIRST_POLL_MS; !signal?.aborted; ) {
        this.#assertOpen();
        const events = await reader.take(id, environment);
        if (events.length > 0) {
          pollMs = FIRST_POLL_MS;
          yield events;
        } else if (this.#held.has(id)) await reader.sleep();
        else {
          unfollow ??= store.follow?.(id, (live) =>
            live && !this.#held.has(id) ? reader.add(live.event, live.position) : reader.notify(),
          );
          const run = await store.get(id);
          if (!run) throw storeErrors.unknownRun(id);
          reader.length = Math.max(reader.length, run.length);
          if (reader.length > reader.position || this.#held.has(id)) continue;
          if (await isOver(run)) return;
          await reader.sleep(unfollow ? BACKUP_POLL_MS : pollMs);
          pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS);
        }
      }
    } catch (error) {
      // A store that is closed has errors of its own.
      this.#assertOpen();
      throw error;
    } finally {
      signal?.removeEventListener("abort", reader.notify);
      unfollow?.();
      readers.delete(reader);
      if (readers.size === 0) this.#readers.delete(id);
    }
  }
}
