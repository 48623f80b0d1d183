import { GraphError } from "@graph/spec/errors";
import { type Json, mapValues } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";
import type { JournalEvent, RunStartEvent } from "../events.ts";
import type { Awaitable, InboxMessage, Lease, NewRun, RunChanges, Store } from "../extensions/store.ts";
import type { FieldChange } from "../extensions/writes.ts";
import type { Platform } from "../platform/platform.ts";
import type { Environment } from "../secrets/environment.ts";
import { concealEvents } from "../secrets/events.ts";
import { isLarge, keysIn, Splitter } from "./chunks.ts";

/** The store as one run uses it: credentials and large values go in as references. */
export class RunStore implements Pick<Store, "append" | "watch" | "inbox" | "post"> {
  readonly #store: Store;
  readonly #environment: Environment;
  readonly #digest: Platform["digest"];
  #splitter: Splitter | undefined;

  constructor(
    { store, extensions }: { store: Store; extensions: { platform: Platform } },
    environment: Environment,
  ) {
    this.#store = store;
    this.#environment = environment;
    this.#digest = extensions.platform.digest;
  }

  create(run: NewRun, plan: Plan, events: readonly JournalEvent[]): Awaitable<Lease> {
    const start = events[0] as RunStartEvent;
    if (start.memoryVersions) return this.#createByVersion(run, plan, start, events.slice(1));
    const stored = concealEvents(events, this.#environment, this.#stored);
    const chunks = this.#splitter?.take();
    return chunks ? this.#store.create(run, plan, stored, { chunks }) : this.#store.create(run, plan, stored);
  }

  append(
    lease: Lease,
    length: number,
    events: readonly JournalEvent[],
    changes?: RunChanges,
  ): Awaitable<void> {
    const stored = concealEvents(events, this.#environment, this.#stored);
    const changed = changes?.thread || changes?.memory ? this.#storedChanges(changes) : changes;
    const chunks = this.#splitter?.take();
    if (!chunks) return this.#store.append(lease, length, stored, changed);
    return this.#withChunks(() => this.#store.append(lease, length, stored, { ...changed, chunks }));
  }

  watch(lease: Lease, notify: () => void): void {
    this.#store.watch(lease, notify);
  }

  async inbox(id: string, after?: number): Promise<InboxMessage[]> {
    return (await this.#store.inbox(id, after)).map((message) => this.#mapValue(message, "reveal"));
  }

  post(id: string, message: InboxMessage): Awaitable<boolean> {
    return this.#store.post(id, this.#mapValue(message, "conceal"));
  }

  readonly #stored = <T>(data: T): T => {
    const concealed = this.#environment.conceal(data);
    if (!this.#digest || !isLarge(concealed)) return concealed;
    this.#splitter ??= new Splitter(this.#digest);
    return this.#splitter.split(concealed as Json) as T;
  };

  async #createByVersion(
    run: NewRun,
    plan: Plan,
    start: RunStartEvent,
    rest: JournalEvent[],
  ): Promise<Lease> {
    const { memoryVersions = {}, ...whole } = start;
    const others = Object.entries(start.memory ?? {}).filter(
      ([name]) => !Object.hasOwn(memoryVersions, name),
    );
    const events = [{ ...start, memory: Object.fromEntries(others) }, ...rest];
    const stored = concealEvents(events, this.#environment, this.#stored);
    const needs = { chunks: this.#splitter?.take(), memories: Object.values(memoryVersions) };
    try {
      return await this.#withChunks(() => this.#store.create(run, plan, stored, needs));
    } catch (error) {
      if (!GraphError.is(error) || error.code !== "memory-pruned") throw error;
      return this.create(run, plan, [whole, ...rest]);
    }
  }

  /** The splitter takes the chunks that it gave out for stored, so it must not outlive a write that fails. */
  async #withChunks<T>(write: () => Awaitable<T>): Promise<T> {
    try {
      return await write();
    } catch (error) {
      this.#splitter = undefined;
      throw error;
    }
  }

  #storedChanges({ thread: entry, memory: writes, ...changes }: RunChanges): RunChanges {
    const thread =
      entry && mapValues(entry, (change) => mapValues<Json, Json>(change, this.#stored) as FieldChange);
    const memory = writes?.map((write) => {
      const value = this.#stored(write.value);
      return { ...write, value, chunks: keysIn(value) };
    });
    return { ...changes, thread, threadChunks: keysIn(thread), memory };
  }

  #mapValue(message: InboxMessage, way: "conceal" | "reveal"): InboxMessage {
    return message.value ? { ...message, value: this.#environment[way](message.value) } : message;
  }
}
