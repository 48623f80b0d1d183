import type { Announced, RunEvent, Store } from "@graph/runtime";
import { restoreEvents } from "@graph/runtime/internal";

export interface Heard {
  event: RunEvent;
  /** In the journal, from 1. A live event has that of the last stored one. */
  position: number;
  isStored: boolean;
}

type Token = Extract<RunEvent, { event: "token" }>;

const LIVE = new Set(["token", "tool_progress", "warning"]);
const ENDS_REPLY = new Set(["model_reply", "model_error", "result", "failure", "aborted"]);
/** How often to look at a run that another process holds: in a store that gives no notices, and in one whose notices may be missed. */
const POLL_MS = { blind: 150, told: 1000 };
/** A reader that falls further behind loses live events. It gets the stored ones from the store. */
const LONGEST_QUEUE = 50_000;

/** One call's hold on a run in this process. */
export class Hold {
  position = 0;
  /** By visit, the reply that is coming in, for a reader who joins in the middle of it. */
  readonly replies: Map<number, Token[]> = new Map();

  hear(event: RunEvent, position: number): void {
    this.position = position;
    if (event.event === "token") {
      const parts = this.replies.get(event.task) ?? [];
      const last = parts.at(-1);
      if (last?.kind === event.kind) last.text += event.text;
      else this.replies.set(event.task, [...parts, { ...event }]);
    } else if ("task" in event && ENDS_REPLY.has(event.event)) this.replies.delete(event.task);
  }
}

class Reader {
  queue: Heard[] = [];
  #wake: (() => void) | undefined;
  #isStirred = false;

  add(heard: Heard): void {
    if (this.queue.length >= LONGEST_QUEUE) this.queue = [];
    this.queue.push(heard);
    this.stir();
  }

  readonly stir = (): void => {
    this.#isStirred = true;
    this.#wake?.();
  };

  async rest(ms?: number): Promise<void> {
    const timer = ms === undefined ? undefined : setTimeout(this.stir, ms);
    if (!this.#isStirred)
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    clearTimeout(timer);
    this.#isStirred = false;
  }
}

/** Gives readers a run's events in order: as they happen if this process holds the run, and else from the store. */
export class Feed {
  readonly #store: Store;
  readonly #holds = new Map<string, Hold>();
  readonly #readers = new Map<string, Set<Reader>>();
  #isClosed = false;

  constructor(store: Store) {
    this.#store = store;
  }

  isHeld(id: string): boolean {
    return this.#holds.has(id);
  }

  publish(id: string, hold: Hold, event: RunEvent, position: number): void {
    this.#holds.set(id, hold);
    hold.hear(event, position);
    for (const reader of this.#readers.get(id) ?? [])
      reader.add({ event, position, isStored: !LIVE.has(event.event) });
  }

  release(id: string, hold: Hold): void {
    if (this.#holds.get(id) !== hold) return;
    this.#holds.delete(id);
    for (const reader of this.#readers.get(id) ?? []) reader.stir();
  }

  close(): void {
    this.#isClosed = true;
    for (const readers of this.#readers.values()) for (const reader of readers) reader.stir();
  }

  /**
   * Batches of the events after position `after`, until the run ends or, unless it `follows`, pauses.
   * Returns the journal's length then, or undefined if the reader or the server stopped first.
   */
  async *read(
    id: string,
    { after = 0, follows = false, signal }: { after?: number; follows?: boolean; signal?: AbortSignal },
  ): AsyncGenerator<Heard[], number | undefined> {
    const reader = new Reader();
    const readers = this.#readers.get(id) ?? new Set();
    this.#readers.set(id, readers.add(reader));
    signal?.addEventListener("abort", reader.stir);
    const { position = 0, replies } = this.#holds.get(id) ?? {};
    for (const token of [...(replies?.values() ?? [])].flat())
      reader.queue.push({ event: { ...token }, position, isStored: false });

    let cursor = after;
    let unfollow: (() => void) | undefined;
    const hearOthers = (live?: Announced): void => {
      if (live && !this.#holds.has(id)) reader.add({ ...live, isStored: false });
      else reader.stir();
    };
    const stored = async (upTo = Infinity): Promise<Heard[]> => {
      const events = upTo > cursor ? (await this.#store.events(id, cursor)).slice(0, upTo - cursor) : [];
      return (await restoreEvents(this.#store, id, events)).map((event) => ({
        event,
        position: ++cursor,
        isStored: true,
      }));
    };
    try {
      while (!this.#isClosed && !signal?.aborted) {
        const hold = this.#holds.get(id);
        if (!hold) unfollow ??= this.#store.follow?.(id, hearOthers);
        const queued = reader.queue.splice(0);
        let batch: Heard[] = [];
        for (const heard of queued) {
          const before = heard.position - Number(heard.isStored);
          if (before > cursor) batch = batch.concat(await stored(before));
          if (before !== cursor) continue;
          batch.push(heard);
          cursor = heard.position;
        }
        let isOver = false;
        if (queued.length === 0 && hold) batch = await stored(hold.position);
        else if (queued.length === 0) {
          const isRest = (status?: string): boolean =>
            status !== "running" && !(follows && status === "paused");
          // The status is read first, so the events that led to it are among those that are read next.
          const { status } = (await this.#store.get(id)) ?? {};
          if (this.#holds.has(id)) continue;
          batch = await stored();
          isOver = isRest(status) && batch.length === 0;
        }
        if (isOver) return cursor;
        if (batch.length > 0) yield batch;
        else if (queued.length === 0)
          await reader.rest(hold ? undefined : POLL_MS[unfollow ? "told" : "blind"]);
      }
      return undefined;
    } catch (error) {
      if (this.#isClosed) return undefined;
      throw error;
    } finally {
      signal?.removeEventListener("abort", reader.stir);
      unfollow?.();
      readers.delete(reader);
      if (readers.size === 0) this.#readers.delete(id);
    }
  }
}
