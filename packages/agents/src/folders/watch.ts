import { once } from "node:events";
import { messageOf } from "@graph/spec/plan";
import { type FSWatcher, watch } from "chokidar";
import { isTemporary } from "./files.ts";

/** A file that is ready waits for others that are still being written, for at most this many quiet times. */
const PATIENCE = 4;

/** Reports files once nothing has been written to them for a while, those that came together in one call. */
export class Watch {
  readonly ready: Promise<unknown>;
  readonly #watcher: FSWatcher;
  readonly #settleMs: number;
  readonly #onSettled: (paths: string[]) => void;
  /** By path, when each was last written, the earliest first. */
  readonly #written = new Map<string, number>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    folders: string[],
    settleMs: number,
    onSettled: (paths: string[]) => void,
    log: (line: string) => void,
  ) {
    this.#settleMs = settleMs;
    this.#onSettled = onSettled;
    this.#watcher = watch(folders, { depth: 0, ignoreInitial: true, atomic: false })
      .on("add", (path) => this.touch(path))
      .on("change", (path) => this.touch(path))
      .on("error", (error) => log(`A folder cannot be watched: ${messageOf(error)}`));
    this.ready = folders.length > 0 ? once(this.#watcher, "ready") : Promise.resolve();
  }

  touch(path: string): void {
    if (isTemporary(path)) return;
    this.#written.delete(path);
    this.#written.set(path, performance.now());
    this.#timer ??= setTimeout(() => this.#look(), this.#settleMs);
  }

  async close(): Promise<void> {
    await this.#watcher.close();
    clearTimeout(this.#timer);
  }

  #look(): void {
    const now = performance.now();
    const settled = [...this.#written].filter(([, at]) => now - at >= this.#settleMs);
    const waited = now - (settled[0]?.[1] ?? now);
    if (settled.length === this.#written.size || waited > PATIENCE * this.#settleMs) {
      for (const [path] of settled) this.#written.delete(path);
      this.#onSettled(settled.map(([path]) => path));
    }
    const latest = [...this.#written.values()].at(-1);
    this.#timer =
      latest === undefined ? undefined : setTimeout(() => this.#look(), latest + this.#settleMs - now + 1);
  }
}
