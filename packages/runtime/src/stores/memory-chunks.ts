import type { Chunk } from "../extensions/store.ts";

interface Counted {
  chunk: Chunk;
  /** By other chunks, runs, threads, uploads and writes to memory. */
  uses: number;
}

/** The memory store's chunks of one namespace. */
export class ChunkTable {
  readonly #chunks = new Map<string, Counted>();

  get isEmpty(): boolean {
    return this.#chunks.size === 0;
  }

  add(chunks: readonly Chunk[]): void {
    for (const chunk of chunks) {
      if (this.#chunks.has(chunk.key)) continue;
      this.#chunks.set(chunk.key, { chunk, uses: 0 });
      this.use(chunk.parts, 1);
    }
  }

  get(key: string): Chunk | undefined {
    return this.#chunks.get(key)?.chunk;
  }

  /** A chunk goes with its last use. */
  use(keys: Iterable<string>, change: 1 | -1): void {
    for (const key of keys) {
      const counted = this.#chunks.get(key) as Counted;
      counted.uses += change;
      if (counted.uses === 0 && this.#chunks.delete(key)) this.use(counted.chunk.parts, -1);
    }
  }

  read(keys: readonly string[]): Chunk[] {
    const found = new Set(keys.flatMap((key) => this.#chunks.get(key) ?? []));
    for (const { chunk } of found) for (const key of chunk.parts) found.add(this.#chunks.get(key) as Counted);
    return Array.from(found, ({ chunk }) => chunk);
  }
}
