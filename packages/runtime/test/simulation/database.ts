import type { JournalEvent, Lease, NewRun, RunChanges, Store } from "@graph/runtime";
import type { Library, World } from "./world.ts";

const KEEPS_NOTHING = new Set([
  "get",
  "events",
  "inbox",
  "plan",
  "thread",
  "memory",
  "chunks",
  "acquire",
  "release",
]);

/** The store that all processes share, and what was seen to land in it. */
export class Database {
  readonly store: Store;
  /** It answers later, as PostgreSQL does, and not at once, as SQLite does. */
  readonly isRemote: boolean;
  /** The ends of runs and the rewinds, in order. `question` is the user's message that an unfinished turn left. */
  readonly turns: (
    | { id: string; status: string; question?: object }
    | { namespace: string; rewindsTo: number }
  )[] = [];
  /** How many events each run was created with. Those of a fork are its original's work. */
  readonly inherited = new Map<string, number>();
  readonly #world: World;
  /** It keeps what JSON keeps, as a store on disk does. That is slow, so most seeds go without. */
  readonly #copies: boolean;

  constructor(library: Library, world: World) {
    this.#world = world;
    this.store = library.memoryStore();
    this.isRemote = world.draw() < 0.3;
    this.#copies = world.draw() < 0.1;
  }

  perform(caller: string, method: string, given: unknown[]): unknown {
    if (KEEPS_NOTHING.has(method)) return this.store[method](...given);
    const args = given.map((arg, position) =>
      // The plan stays the same object, since compiling it again for each read would be most of a seed's time.
      typeof arg !== "object" || (method === "create" && position === 1) ? arg : this.#asStored(arg, method),
    );
    const result = this.store[method](...args);
    if (method === "rewind") this.turns.push({ namespace: args[0] as string, rewindsTo: args[2] as number });
    if (method !== "create" && method !== "append") return result;
    const [{ id }, , events, changes] = args as [NewRun | Lease, unknown, JournalEvent[], RunChanges?];
    const status = method === "append" && changes?.progress?.status;
    if (status && status !== "running" && status !== "paused")
      this.turns.push({ id, status, question: changes.thread?.chat?.append?.[0] });
    if (method === "create") this.inherited.set(id, events.length);
    for (const event of events)
      this.#world.log(() => `${caller}: ${id} ${JSON.stringify({ ...event, at: undefined })}`);
    return result;
  }

  #asStored(value: unknown, method: string): unknown {
    const text = JSON.stringify(value);
    this.#world.checkHidden(text, `The store's ${method}`);
    return this.#copies ? JSON.parse(text) : value;
  }
}
