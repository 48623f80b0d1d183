import type { Engine } from "../../runs/engine.ts";
import { readRun } from "../../runs/reading.ts";
import type { Order, RunKey } from "../protocol.ts";
import { Messenger } from "./messenger.ts";
import { Replica } from "./replica.ts";
import type { Line } from "./workshop.ts";

/** A worker is not told that a run has ended. Its copy, and the tool servers that it started, last this long. */
const IDLE_MS = 30_000;
const MOST_IDLE = 100;

interface Entry {
  replica: Promise<Replica>;
  messengers: Map<string, Messenger>;
  users: number;
  timer?: ReturnType<typeof setTimeout>;
}

const nameOf = ({ id, createdAt }: RunKey): string => `${createdAt} ${id}`;

/** The copies of runs that a worker has, so that a job need not replay its run from the start. */
export class Replicas {
  readonly #engine: Engine;
  readonly #entries = new Map<string, Entry>();
  /** Oldest first. */
  readonly #idle = new Map<Entry, string>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async use<T>(
    order: Order,
    line: Line,
    work: (replica: Replica, messenger: Messenger) => Promise<T>,
  ): Promise<T> {
    const name = nameOf(order.run);
    const entry = this.#entries.get(name) ?? this.#open(name, order.run);
    entry.users++;
    clearTimeout(entry.timer);
    this.#idle.delete(entry);
    try {
      const replica = await entry.replica;
      await replica.advance(order);
      if (replica.isOutdated) {
        this.#forget(name, entry);
        return await this.use(order, line, work);
      }
      const messenger = entry.messengers.get(line.holder) ?? new Messenger(replica, line);
      entry.messengers.set(line.holder, messenger);
      return await work(replica, messenger);
    } catch (error) {
      this.#forget(name, entry);
      throw error;
    } finally {
      if (--entry.users === 0) this.#rest(name, entry);
    }
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#entries, ([name, entry]) => this.#discard(name, entry)));
  }

  #open(name: string, { id }: RunKey): Entry {
    const replica = readRun(this.#engine, id, {}).then((read) => new Replica(this.#engine, read));
    const entry = { replica, messengers: new Map(), users: 0 };
    this.#entries.set(name, entry);
    return entry;
  }

  #forget(name: string, entry: Entry): void {
    if (this.#entries.get(name) === entry) this.#entries.delete(name);
  }

  #rest(name: string, entry: Entry): void {
    entry.messengers.clear();
    if (this.#entries.get(name) !== entry) return void this.#discard(name, entry);
    entry.timer = setTimeout(() => this.#discard(name, entry), IDLE_MS);
    this.#idle.set(entry, name);
    const [oldest] = this.#idle;
    if (oldest && this.#idle.size > MOST_IDLE) this.#discard(oldest[1], oldest[0]);
  }

  async #discard(name: string, entry: Entry): Promise<void> {
    clearTimeout(entry.timer);
    this.#forget(name, entry);
    this.#idle.delete(entry);
    const replica = await entry.replica.catch(() => undefined);
    await replica?.services.close();
  }
}
