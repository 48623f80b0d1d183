import { Dropped } from "./dropped.ts";
import type { Kind } from "./progress.ts";
import { type FilesContext, type Keeping, SourceFiles } from "./source-files.ts";

/** The other agents that take input from the same folder, on any host. */
export interface Watchers {
  exist(): boolean;
  /** Tells them of a whole file. */
  give(path: string, interrupts: boolean): void;
  /** Those that have yet to get to this file, each as the subject of a sentence. */
  behindOn(path: string): string[];
  /** Has those on this host remove their runs from before this time. */
  expire(time: number): void;
}

export interface UpkeepContext extends FilesContext {
  watchers: Watchers;
  log(line: string): void;
  /** Enters a whole file in the catalog, with no wait for it to settle. */
  enter(path: string, interrupts: boolean): Promise<unknown>;
  /** The files up to this time have been removed for their age. */
  onExpired(time: number): void;
}

/** Hands on the files of one source, or their copies on another host, and keeps their number within its limits. */
export class Upkeep {
  readonly files: SourceFiles;
  readonly dropped: Dropped;
  readonly #context: UpkeepContext;
  /** By watcher, what was removed before it got there. */
  readonly #missed = new Map<string, Dropped>();

  constructor(source: Keeping, context: UpkeepContext) {
    const log = (line: string): void => context.log(`Source ${source.name}: ${line}`);
    this.#context = context;
    this.dropped = new Dropped("The agent", log);
    this.files = new SourceFiles(source, context, (path, kind) => {
      for (const watcher of context.watchers.behindOn(path)) {
        const missed = this.#missed.get(watcher) ?? new Dropped(watcher, log);
        this.#missed.set(watcher, missed);
        missed.add(kind, 1);
      }
    });
  }

  handOn(path: string, kind: Kind, isLive: boolean): Promise<unknown> {
    // Frames never stop coming, so a turn that gave way to each would seldom end.
    const interrupts = kind === "speech" && isLive;
    this.#context.watchers.give(path, interrupts);
    return this.#context.enter(path, interrupts);
  }

  tidy(kind: Kind, isLive: boolean): void {
    this.dropBacklog();
    // A recording is read at one agent's pace, and a slower one must lose nothing of it.
    if (!isLive && this.#context.watchers.exist()) return;
    const expired = this.files.removeOld(kind);
    if (expired !== undefined) this.#context.onExpired(expired);
  }

  dropBacklog(): void {
    for (const kind of ["speech", "frame"] as const) this.dropped.add(kind, this.files.dropBacklog(kind));
  }

  close(): void {
    for (const each of [this.dropped, ...this.#missed.values()]) each.close();
  }
}
