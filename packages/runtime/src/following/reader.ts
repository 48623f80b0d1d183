import { GraphError } from "@graph/spec/errors";
import { weightOf } from "@graph/spec/json";
import { isLive, type LiveEvent, type RunEvent } from "../events.ts";
import type { Store } from "../extensions/store.ts";
import type { Environment } from "../secrets/environment.ts";
import { restoreEvents } from "../stores/reading.ts";

export interface Followed {
  event: RunEvent;
  /** Its place in the journal, from 1. A live event has that of the last stored one. */
  position: number;
  isStored: boolean;
}

export type Token = Extract<LiveEvent, { event: "token" }>;

const PAGE = 64;
/** In characters. Past the first, stored events are left in the store and tokens are joined. Past the second, live events are lost. */
const [BEHIND, FULL] = [1_000_000, 8_000_000];
const EVENT_SIZE = 100;
const MOST_ENDS_KEPT = 1000;
const ENDS_REPLY: ReadonlySet<string> = new Set([
  "model_reply",
  "model_error",
  "result",
  "failure",
  "aborted",
]);

/** The visit whose model has stopped writing, if the event says so. */
export const endsReplyOf = (event: RunEvent): number | undefined =>
  "task" in event && ENDS_REPLY.has(event.event) ? event.task : undefined;

const sizeOfEvent = (event: RunEvent): number => EVENT_SIZE + weightOf(event, FULL);

/** Gives one reader a run's events in order, each once. It buffers a bounded amount, and reads the rest from the store. */
export class Reader {
  /** How many stored events it has given. */
  position: number;
  /** How many the journal is known to have. */
  length = 0;
  readonly #store: Store;
  #pageLength = PAGE;
  #buffer: Followed[] = [];
  #size = 0;
  /** By visit, the buffered token that later ones are joined to. */
  readonly #joined = new Map<number, Token>();
  /** By visit, the position at which its last reply ended. */
  readonly #ends = new Map<number, number>();
  #wake: (() => void) | undefined;
  #isNotified = false;

  constructor(store: Store, after = 0) {
    this.#store = store;
    this.position = after;
  }

  add(event: RunEvent, position: number): void {
    const isStored = !isLive(event);
    if (isStored) this.length = Math.max(this.length, position);
    this.notify();
    if (this.#size > BEHIND && event.event === "token") this.#join(event, position);
    else if (this.#size <= (isStored ? BEHIND : FULL)) this.#push({ event, position, isStored });
    if (this.#joined.size > 0 && isStored && "task" in event) this.#joined.delete(event.task);
  }

  /** The run's next events. None if it has given all that it knows of. `environment` fills the credentials in. */
  async take(id: string, environment?: Environment): Promise<Followed[]> {
    const taken: Followed[] = [];
    const gap = this.#buffer.findIndex((next) => {
      if (next.position - Number(next.isStored) > this.position) return true;
      if (this.#accept(next)) taken.push(next);
      return false;
    });
    this.#buffer = gap < 0 ? [] : this.#buffer.slice(gap);
    if (gap !== 0) this.#joined.clear();
    if (gap < 0) this.#size = 0;
    if (taken.length > 0) return taken;

    const [next] = this.#buffer;
    const upTo = Math.min(this.length, next ? next.position - Number(next.isStored) : Infinity);
    if (upTo <= this.position) return [];
    const limit = Math.min(upTo - this.position, this.#pageLength);
    const page = await this.#store.events(id, this.position, limit);
    if (page.length === 0)
      throw new GraphError("unknown-run", "The run was pruned while its events were being read.");
    let size = 0;
    // One at a time, since a small stored event may refer to a large value.
    for (const stored of page) {
      const [event = stored] = await restoreEvents(this.#store, id, [stored], environment);
      const followed = { event, position: this.position + 1, isStored: true };
      if (this.#accept(followed)) taken.push(followed);
      size += sizeOfEvent(event);
      if (size > BEHIND) break;
    }
    this.#pageLength = taken.length < page.length ? taken.length : Math.min(2 * this.#pageLength, PAGE);
    return taken;
  }

  readonly notify = (): void => {
    this.#isNotified = true;
    this.#wake?.();
  };

  /** Until `notify`, or for `ms`. */
  async sleep(ms?: number): Promise<void> {
    if (!this.#isNotified) {
      const timer = ms === undefined ? undefined : setTimeout(this.notify, ms);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      clearTimeout(timer);
    }
    this.#isNotified = false;
  }

  #push(followed: Followed): void {
    this.#buffer.push(followed);
    this.#size += sizeOfEvent(followed.event);
  }

  #join(token: Token, position: number): void {
    if (this.#size > FULL) return;
    const last = this.#joined.get(token.task);
    if (last?.kind === token.kind) {
      last.text += token.text;
      this.#size += token.text.length;
      return;
    }
    const event = { ...token };
    this.#joined.set(token.task, event);
    this.#push({ event, position, isStored: false });
  }

  #accept({ event, position, isStored }: Followed): boolean {
    // Another process's tokens may arrive after the reply that they were part of.
    if (!isStored) return !("task" in event) || position >= (this.#ends.get(event.task) ?? 0);
    if (position <= this.position) return false;
    this.position = position;
    const task = endsReplyOf(event);
    if (task === undefined) return true;
    if (this.#ends.size >= MOST_ENDS_KEPT) this.#ends.clear();
    this.#ends.set(task, position);
    return true;
  }
}
