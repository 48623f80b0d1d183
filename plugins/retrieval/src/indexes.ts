import type { Embeddings } from "@graph/runtime";
import { type Backend, INDEX_VERSION, type IndexInfo, newerIndex } from "./backend.ts";
import { openBackend } from "./backends/open.ts";
import { type Settings, SHARED_COLLECTION } from "./config.ts";
import type { Ownership, View } from "./ownership.ts";

/** The collections that one config reads and writes. Each is opened once. */
export class Indexes {
  readonly settings: Settings;
  readonly dir: string;
  readonly embeddings: Embeddings | undefined;
  /** Absent if the config shares a collection. */
  readonly ownership: Ownership | undefined;
  /** The name of the collection that is shared. */
  readonly shared: string;
  readonly #opened = new Map<string, Promise<Backend>>();

  constructor(parts: Pick<Indexes, "settings" | "dir" | "embeddings" | "ownership">, backend?: Backend) {
    this.settings = parts.settings;
    this.dir = parts.dir;
    this.embeddings = parts.embeddings;
    this.ownership = parts.ownership;
    this.shared = parts.settings.collection ?? SHARED_COLLECTION;
    if (backend) this.#opened.set(this.shared, Promise.resolve(backend));
  }

  views(): View[] {
    return this.ownership?.views() ?? [{ collection: this.shared }];
  }

  open(collection: string): Promise<Backend> {
    const opened = this.#opened.get(collection) ?? openBackend(this.settings, collection, this.dir);
    this.#opened.set(collection, opened);
    return opened;
  }

  /** Throws for data that is no index of this version. */
  async infoOf(backend: Backend): Promise<IndexInfo | undefined> {
    const info = await backend.info();
    if (info && info.version > INDEX_VERSION) throw newerIndex(backend.place);
    return info;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#opened.values()].map(async (backend) => (await backend).close()));
  }
}
