import { mkdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { namesIn, readJson, writeJson } from "./files.ts";
import { STORED_VERSION } from "./format.ts";

const DAY_MS = 86_400_000;
const KEPT_MS = 30 * DAY_MS;
const MOST_BYTES = 2 ** 30;

interface Entry<Value> {
  version: number;
  writer?: number;
  value: Value;
}

/** Values by a hash, each in a file of its own, so that any number of processes can share them. */
export class Replies {
  readonly #folder: string;
  readonly #writer: number | undefined;

  /** With a `writer`, it gives back only what others wrote. */
  constructor(folder: string, writer?: number) {
    this.#folder = folder;
    this.#writer = writer;
  }

  get<Value>(hash: string): Value | undefined {
    const file = join(this.#folder, hash.slice(0, 2), hash);
    const entry = readJson<Entry<Value>>(file);
    if (entry?.version !== STORED_VERSION || (this.#writer && entry.writer === this.#writer))
      return undefined;
    try {
      utimesSync(file, new Date(), new Date());
    } catch {
      // It then only expires sooner.
    }
    return entry.value;
  }

  set(hash: string, value: unknown): void {
    const folder = join(this.#folder, hash.slice(0, 2));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeJson(join(folder, hash), { version: STORED_VERSION, writer: this.#writer, value });
  }

  /** At most once a day, removes what has long been unused, and the least recently used if there is too much. */
  sweep(): void {
    const [now, mark, shards] = [Date.now(), join(this.#folder, "swept"), namesIn(this.#folder)];
    if (shards.length === 0 || now - (statSync(mark, { throwIfNoEntry: false })?.mtimeMs ?? 0) < DAY_MS)
      return;
    writeJson(mark, {});
    const files = shards
      .flatMap((shard) => namesIn(join(this.#folder, shard)).map((name) => join(this.#folder, shard, name)))
      .map((file) => {
        const { mtimeMs = 0, size = 0 } = statSync(file, { throwIfNoEntry: false }) ?? {};
        return { file, age: now - mtimeMs, size };
      })
      .sort((a, b) => a.age - b.age);
    let bytes = 0;
    for (const { file, age, size } of files) {
      bytes += size;
      if (age > KEPT_MS || (bytes > MOST_BYTES && age > DAY_MS)) rmSync(file, { force: true });
    }
  }
}
