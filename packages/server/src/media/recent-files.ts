import type { Runtime, Store } from "@graph/runtime";
import { storedNamespace } from "@graph/runtime/internal";

const KEPT_MS = 10_000;
const MOST_BYTES = 256 * 2 ** 20;

interface Entry {
  file: Promise<File>;
  size: number;
  timer: NodeJS.Timeout;
}

/** A store reads a file whole, and a player asks for many parts of one. So a file stays in memory for a moment. */
export class RecentFiles {
  readonly #runtime: Runtime;
  readonly #store: Store;
  readonly #entries = new Map<string, Entry>();

  constructor(runtime: Runtime, store: Store) {
    this.#runtime = runtime;
    this.#store = store;
  }

  async get(id: string, namespace: string): Promise<File> {
    const key = JSON.stringify([namespace, id]);
    // Any process may have erased it since.
    if (this.#entries.has(key) && !(await this.#isStored(id, namespace))) this.#drop(key);
    const entry = this.#entries.get(key) ?? {
      file: this.#runtime.media.get(id, { namespace }),
      size: 0,
      timer: setTimeout(() => this.#drop(key), KEPT_MS).unref(),
    };
    this.#entries.set(key, entry);
    entry.timer.refresh();
    try {
      entry.size = (await entry.file).size;
    } catch (error) {
      this.#drop(key);
      throw error;
    }
    let room = MOST_BYTES;
    for (const [each, { size }] of [...this.#entries].reverse()) {
      room -= size;
      if (room < 0) this.#drop(each);
    }
    return entry.file;
  }

  async #isStored(id: string, namespace: string): Promise<boolean> {
    for (const isMock of [false, true])
      if ((await this.#store.chunks(storedNamespace(namespace, isMock), [id])).length > 0) return true;
    return false;
  }

  #drop(key: string): void {
    clearTimeout(this.#entries.get(key)?.timer);
    this.#entries.delete(key);
  }
}
