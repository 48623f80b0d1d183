import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@graph/spec/errors";
import { watch } from "chokidar";
import { isTemporary } from "./files.ts";

/** A file that is ready waits for others that are still being written, for at most this many times `settleMs`. */
const LONGEST_WAIT_IN_SETTLE_TIMES = 4;
const MISSING_POLL_MS = 500;
/** Most temporary files are gone by then. */
const OTHERS_MS = 1000;

interface Reports {
  onSettled(paths: string[]): void;
  /** Gets every name that has come or gone, a while later. Those of folders and temporary files never settle. */
  onOthers(paths: string[]): void;
}

/** Reports files once nothing has been written to them for a while, those that came together in one call. */
export class Watch {
  readonly ready: Promise<unknown>;
  readonly #closing = new AbortController();
  readonly #following: Promise<void>[] = [];
  readonly #log: (line: string) => void;
  readonly #settleMs: number;
  readonly #onSettled: (paths: string[]) => void;
  readonly #onOthers: (paths: string[]) => void;
  readonly #others = new Set<string>();
  #othersTimer: NodeJS.Timeout | undefined;
  /** By path, when each was last written, the earliest first. */
  readonly #written = new Map<string, number>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    folders: string[],
    settleMs: number,
    { onSettled, onOthers }: Reports,
    log: (line: string) => void,
  ) {
    this.#settleMs = settleMs;
    this.#onSettled = onSettled;
    this.#onOthers = onOthers;
    this.#log = log;
    setMaxListeners(0, this.#closing.signal);
    this.ready = Promise.all(
      folders.map(
        (folder) => new Promise<void>((ready) => this.#following.push(this.#follow(folder, ready))),
      ),
    );
  }

  touch(path: string): void {
    if (isTemporary(path)) return;
    this.#written.delete(path);
    this.#written.set(path, performance.now());
    this.#timer ??= setTimeout(() => this.#look(), this.#settleMs);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#following);
    clearTimeout(this.#timer);
    clearTimeout(this.#othersTimer);
  }

  /** The system watches a folder and not its name, so one that is removed or moved is watched anew once it is back. */
  async #follow(folder: string, onReady: () => void): Promise<void> {
    const { signal } = this.#closing;
    for (let isFirst = true; !signal.aborted; isFirst = false) {
      // A file that is gone before chokidar looks has it read the whole folder, unless that file is ignored.
      const ignored = (path: string): boolean => path !== folder && isTemporary(path);
      const watcher = watch(folder, { depth: 0, ignored, ignoreInitial: isFirst, atomic: false })
        .on("add", (path) => this.touch(path))
        .on("change", (path) => this.touch(path))
        .on("unlink", (path) => this.touch(path))
        .on("raw", (event, name) => event === "rename" && name && this.#noteName(join(folder, name)))
        .on("ready", onReady)
        .on("error", (error) => this.#log(`${folder} cannot be watched: ${messageOf(error)}`));
      await new Promise<void>((end) => {
        const leave = (): void => end(signal.removeEventListener("abort", leave));
        signal.addEventListener("abort", leave);
        watcher.on("raw", (event, name) => event === "rename" && name === basename(folder) && leave());
      });
      await watcher.close();
      onReady();
      while (!signal.aborted && !existsSync(folder))
        await sleep(MISSING_POLL_MS, undefined, { signal }).catch(() => {});
    }
  }

  #noteName(path: string): void {
    this.#others.add(path);
    this.#othersTimer ??= setTimeout(() => {
      this.#othersTimer = undefined;
      this.#onOthers([...this.#others]);
      this.#others.clear();
    }, OTHERS_MS);
  }

  #look(): void {
    const now = performance.now();
    const settled = [...this.#written].filter(([, at]) => now - at >= this.#settleMs);
    const waited = now - (settled[0]?.[1] ?? now);
    if (settled.length === this.#written.size || waited > LONGEST_WAIT_IN_SETTLE_TIMES * this.#settleMs) {
      for (const [path] of settled) this.#written.delete(path);
      this.#onSettled(settled.map(([path]) => path));
    }
    const latest = [...this.#written.values()].at(-1);
    this.#timer =
      latest === undefined ? undefined : setTimeout(() => this.#look(), latest + this.#settleMs - now + 1);
  }
}
