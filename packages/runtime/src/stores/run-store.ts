import { GraphError } from "@graph/spec/errors";
import { type Json, mapValues } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";
import type { JournalEvent, RunStartEvent } from "../events.ts";
import type {
  Awaitable,
  Chunk,
  Chunks,
  InboxMessage,
  Lease,
  NewRun,
  RunChanges,
  RunNeeds,
  Store,
} from "../extensions/store.ts";
import type { FieldChange, MemoryVersion } from "../extensions/writes.ts";
import { MediaIds, mediaIdsIn } from "../media/ids.ts";
import type { Platform } from "../platform/platform.ts";
import type { Environment } from "../secrets/environment.ts";
import { concealEvent } from "../secrets/events.ts";
import { isLarge, keysIn, Splitter } from "./chunks.ts";

type Terms = Pick<RunNeeds, "claim" | "maxLive" | "chunks">;

/** The store as one run uses it: credentials and large values go in as references. */
export class RunStore implements Pick<Store, "append" | "watch" | "inbox" | "post"> {
  readonly #store: Store;
  readonly #environment: Environment;
  readonly #digest: Platform["digest"];
  #splitter: Splitter | undefined;
  #media = new MediaIds();
  #expectedLength = 0;

  constructor(
    { store, extensions }: { store: Store; extensions: { platform: Platform } },
    environment: Environment,
  ) {
    this.#store = store;
    this.#environment = environment;
    this.#digest = extensions.platform.digest;
  }

  create(run: NewRun, plan: Plan, events: readonly JournalEvent[], terms?: Terms): Awaitable<Lease> {
    const start = events[0] as RunStartEvent;
    if (!start.memoryVersions) return this.#create(run, plan, events, terms);
    const { memoryVersions: versions, ...whole } = start;
    const small = Object.entries(start.memory ?? {}).filter(([name]) => !Object.hasOwn(versions, name));
    const byVersion = events.with(0, { ...start, memory: Object.fromEntries(small) });
    return (async () => this.#create(run, plan, byVersion, terms, Object.values(versions)))().catch(
      (error) => {
        if (!GraphError.is(error) || error.code !== "memory-pruned") throw error;
        this.#startAfresh();
        return this.#create(run, plan, events.with(0, whole), terms);
      },
    );
  }

  append(
    lease: Lease,
    length: number,
    events: readonly JournalEvent[],
    changes?: RunChanges,
  ): Awaitable<void> {
    // The last write has failed, so the store lacks chunks that the splitter would not give out again.
    if (length !== this.#expectedLength) this.#startAfresh();
    this.#expectedLength = length + events.length;
    const stored = events.map((event) => concealEvent(event, this.#environment, this.#stored));
    const changed = changes?.thread || changes?.memory ? this.#storedChanges(changes) : changes;
    const chunks = this.#takeChunks();
    return this.#store.append(lease, length, stored, chunks ? { ...changed, chunks } : changed);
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
    this.#media.search(data);
    const concealed = this.#environment.conceal(data);
    if (!this.#digest || !isLarge(concealed)) return concealed;
    this.#splitter ??= new Splitter(this.#digest, this.#store.sharesObjects);
    return this.#splitter.split(concealed as Json) as T;
  };

  #startAfresh(): void {
    this.#splitter = undefined;
    this.#media = new MediaIds();
  }

  /** The run keeps all media that it refers to. `files` have the bytes of those that the store may lack. */
  #takeChunks(files: readonly Chunk[] = []): Chunks | undefined {
    const chunks = this.#splitter?.take();
    const ids = this.#media.take();
    if (!ids) return chunks;
    const wanted = new Set(ids);
    return {
      added: [...(chunks?.added ?? []), ...files.filter(({ key }) => wanted.has(key))],
      roots: [...(chunks?.roots ?? []), ...ids],
    };
  }

  #create(
    run: NewRun,
    plan: Plan,
    events: readonly JournalEvent[],
    terms: Terms | undefined,
    memories?: MemoryVersion[],
  ): Awaitable<Lease> {
    const stored = events.map((event) => concealEvent(event, this.#environment, this.#stored));
    const chunks = this.#takeChunks(terms?.chunks?.added);
    this.#expectedLength = events.length;
    return this.#store.create(run, plan, stored, { ...terms, chunks, memories });
  }

  #storedChanges({ thread: entry, memory: writes, ...changes }: RunChanges): RunChanges {
    const thread =
      entry && mapValues(entry, (change) => mapValues<Json, Json>(change, this.#stored) as FieldChange);
    const memory = writes?.map((write) => {
      const value = this.#stored(write.value);
      return { ...write, value, chunks: [...keysIn(value), ...mediaIdsIn(write.value)] };
    });
    return { ...changes, thread, threadChunks: [...keysIn(thread), ...mediaIdsIn(entry)], memory };
  }

  #mapValue(message: InboxMessage, way: "conceal" | "reveal"): InboxMessage {
    return message.value ? { ...message, value: this.#environment[way](message.value) } : message;
  }
}
