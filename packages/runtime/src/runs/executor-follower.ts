import { GraphError } from "@graph/spec/errors";
import { cancelKeyOf } from "../driver/driver.ts";
import { Emitter } from "../driver/emitter.ts";
import { isLive, type JournalEvent } from "../events.ts";
import type { Executor } from "../extensions/executor.ts";
import type { StoredRun } from "../extensions/store.ts";
import { Feed } from "../following/feed.ts";
import { keepOfFormat } from "../memory/of-format.ts";
import { type RunResult, resultOf } from "../result.ts";
import { readEvent } from "../scheduler/replay.ts";
import type { Engine } from "./engine.ts";
import { executorFor } from "./executor.ts";
import type { DriveOptions } from "./options.ts";
import type { ReplayedRun } from "./reading.ts";
import { resultNow, tryToOpen } from "./results.ts";

const SILENCE_MS = 4000;

/** Keeps up with a run that an executor holds, and tells this process's listeners what happens in it. */
export class Follower {
  readonly opened: ReplayedRun & { journal: JournalEvent[] };
  readonly #engine: Engine;
  readonly #stored: StoredRun;
  readonly #executor: Executor;
  readonly #emitter: Emitter;
  readonly #signal: AbortSignal | undefined;
  #holdUp: string | undefined;
  /** Its copy of the run has not gone as the holder's did, so only the journal says how the run stands. */
  #hasDiverged = false;

  constructor(engine: Engine, opened: ReplayedRun, stored: StoredRun, options: DriveOptions) {
    this.opened = { ...opened, journal: [...opened.journal] };
    this.#engine = engine;
    this.#stored = stored;
    this.#executor = executorFor(engine, stored);
    this.#emitter = new Emitter(opened, engine.listeners(options), engine.store, true);
    // One signal may serve many runs, and would warn of a leak past ten listeners.
    this.#signal = options.signal && AbortSignal.any([options.signal]);
  }

  get isHeldUp(): boolean {
    return this.#holdUp !== undefined;
  }

  retell(): void {
    for (const [index, event] of this.opened.journal.entries()) this.#emitter.emit(event, index + 1);
  }

  readonly warn = (code: string, message: string): void => {
    const event = { event: "warning", at: this.#engine.now(), code, message } as const;
    this.#emitter.emit(event, this.opened.journal.length);
  };

  /** Wakes the holder, and follows the run until `isDone`, or after the signal until it has ended. */
  async until(isDone: () => boolean): Promise<RunResult> {
    const engine = this.#engine;
    const { run, journal } = this.opened;
    const signal = this.#signal;
    const { id, executor } = this.#stored;
    try {
      const isReached = !signal?.aborted && (await this.#follow(isDone, signal));
      if (!isReached && !run.hasEnded) {
        await engine.store.post(run.id, { key: cancelKeyOf(journal), at: engine.now() });
        await this.#follow(() => run.hasEnded || (this.isHeldUp && isDone()));
      }
    } catch (error) {
      if (!engine.isClosed) throw error;
      throw new GraphError("closed", `The runtime was closed. Run "${id}" goes on at ${executor}.`);
    }
    // The cause may only be that the feed gave a step in two parts.
    const opened = this.#hasDiverged ? await tryToOpen(engine, id, {}, journal.length) : this.opened;
    if (GraphError.is(opened)) return resultNow(engine, id, {}, journal.length);
    if (run.start.memory) await keepOfFormat(engine, opened, this.warn);
    return resultOf(opened);
  }

  /** False if the signal came first. */
  async #follow(isDone: () => boolean, signal?: AbortSignal): Promise<boolean> {
    const engine = this.#engine;
    const { run, journal, environment } = this.opened;
    const { length } = journal;
    let waking: Promise<void> | undefined;
    let [heard, heardAt] = [length, Date.now()];
    let isReached = false;
    const isOver = async (): Promise<boolean> => {
      // Only once the feed listens, so that it misses none of the holder's live events.
      waking ??= this.#executor.wake(this.#stored);
      await waking;
      const hasGrown = journal.length > heard;
      if (!hasGrown && Date.now() - heardAt <= SILENCE_MS) return false;
      if (hasGrown) this.#holdUp = undefined;
      else await this.#inspect();
      [heard, heardAt] = [journal.length, Date.now()];
      isReached = (hasGrown || this.isHeldUp) && isDone();
      return isReached;
    };
    // A feed of its own, since the runtime's gives events with their credentials hidden.
    const feed = new Feed(engine.store, () => engine.assertOpen());
    for await (const events of feed.read(run.id, { after: length, isOver, signal, environment })) {
      const [before, stored] = [journal.length, events.flatMap(({ event }) => (isLive(event) ? [] : event))];
      for (const { event, position } of events) {
        if (!isLive(event)) this.#read(stored, journal.length - before);
        this.#emitter.emit(event, Math.max(position, journal.length));
      }
    }
    return isReached;
  }

  #read(events: readonly JournalEvent[], index: number): void {
    const { run, journal } = this.opened;
    const event = events[index] as JournalEvent;
    journal.push(event);
    try {
      if (!this.#hasDiverged) readEvent(run, events, index);
    } catch {
      this.#hasDiverged = true;
    }
    if (!this.#hasDiverged) return;
    if (event.event === "run_end") run.status = event.status;
    else run.status = event.event === "run_pause" ? "paused" : "running";
  }

  async #inspect(): Promise<void> {
    const { run, journal } = this.opened;
    const holdUp = await this.#executor.inspect(this.#stored).catch(async (error: unknown) => {
      // It may have ended in good order since the last look.
      if ((await this.#engine.store.events(run.id, journal.length, 1)).length === 0) throw error;
      return undefined;
    });
    if (holdUp !== undefined && holdUp !== this.#holdUp) this.warn("run-waits", holdUp);
    this.#holdUp = holdUp;
  }
}
