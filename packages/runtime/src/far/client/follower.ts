import { GraphError } from "@graph/spec/errors";
import { Audience } from "../../driver/audience.ts";
import { cancelKeyOf } from "../../driver/driver.ts";
import type { JournalEvent } from "../../events.ts";
import type { Executor } from "../../extensions/executor.ts";
import type { Announced, StoredRun } from "../../extensions/store.ts";
import { keepOfFormat } from "../../memory/of-format.ts";
import { type RunResult, resultOf } from "../../result.ts";
import type { Engine } from "../../runs/engine.ts";
import { executorFor } from "../../runs/executor.ts";
import type { DriveOptions } from "../../runs/options.ts";
import type { Opened } from "../../runs/reading.ts";
import { restoreEvents } from "../../stores/reading.ts";
import { readEvent } from "../reading.ts";

/** How often to look, in a store that gives no notices and in one whose notices may be missed. */
const POLL_MS = { blind: 50, told: 1000 };
const SILENCE_MS = 4000;

/** Keeps up with a run that an executor holds, and tells this process's listeners what happens in it. */
export class Follower {
  readonly opened: Opened & { journal: JournalEvent[] };
  readonly #engine: Engine;
  readonly #stored: StoredRun;
  readonly #executor: Executor;
  readonly #audience: Audience;
  readonly #signal: AbortSignal | undefined;
  #live: Announced[] = [];
  #isStirred = false;
  #wake: (() => void) | undefined;
  #holdUp: string | undefined;

  constructor(engine: Engine, opened: Opened, stored: StoredRun, options: DriveOptions) {
    this.opened = { ...opened, journal: [...opened.journal] };
    this.#engine = engine;
    this.#stored = stored;
    this.#executor = executorFor(engine, stored);
    this.#audience = new Audience(opened, engine.listeners(options), engine.store, true);
    // One signal may serve many runs, and would warn of a leak past ten listeners.
    this.#signal = options.signal && AbortSignal.any([options.signal]);
  }

  get isHeldUp(): boolean {
    return this.#holdUp !== undefined;
  }

  retell(): void {
    for (const [index, event] of this.opened.journal.entries()) this.#audience.tell(event, index + 1);
  }

  readonly warn = (code: string, message: string): void => {
    const event = { event: "warning", at: this.#engine.now(), code, message } as const;
    this.#audience.tell(event, this.opened.journal.length);
  };

  /** Wakes the holder, and follows the run until `isDone`, or after the signal until it has ended. */
  async until(isDone: () => boolean): Promise<RunResult> {
    const { store } = this.#engine;
    const { run, journal } = this.opened;
    const unfollow = store.follow?.(run.id, (live) => {
      if (live) this.#live.push(live);
      this.#stir();
    });
    this.#signal?.addEventListener("abort", this.#stir);
    try {
      let isCancelled = false;
      for (let isFirst = true, heardAt = Date.now(); ; isFirst = false) {
        const cancels: boolean = this.#signal?.aborted === true && !isCancelled;
        if (cancels) await store.post(run.id, { key: cancelKeyOf(journal), at: this.#engine.now() });
        if (cancels || isFirst) await this.#executor.wake(this.#stored);
        isCancelled ||= cancels;
        if (await this.#read()) {
          this.#holdUp = undefined;
          if (isCancelled ? run.hasEnded : isDone()) break;
          heardAt = Date.now();
        } else if (Date.now() - heardAt > SILENCE_MS) {
          await this.#inspect();
          if (this.isHeldUp && isDone()) break;
          heardAt = Date.now();
        }
        await this.#rest(unfollow ? POLL_MS.told : POLL_MS.blind);
        if (this.#engine.isClosed) throw this.#closed();
      }
    } catch (error) {
      throw this.#engine.isClosed ? this.#closed() : error;
    } finally {
      unfollow?.();
      this.#signal?.removeEventListener("abort", this.#stir);
    }
    if (run.start.memory) await keepOfFormat(this.#engine, this.opened, this.warn);
    return resultOf(this.opened);
  }

  /** Whether the journal has grown. Live events are told at their places in it. */
  async #read(): Promise<boolean> {
    const { run, journal, environment } = this.opened;
    const { store } = this.#engine;
    const events = await restoreEvents(
      store,
      run.id,
      await store.events(run.id, journal.length),
      environment,
    );
    for (const event of events) {
      this.#tellLive();
      readEvent(run, event);
      this.#audience.tell(event, journal.push(event));
    }
    this.#tellLive();
    return events.length > 0;
  }

  #tellLive(): void {
    if (this.#live.length === 0) return;
    const { run, journal } = this.opened;
    const due = this.#live.filter(({ position }) => position <= journal.length);
    this.#live = this.#live.filter(({ position }) => position > journal.length);
    for (const { event } of due)
      if (!("task" in event) || run.visits.get(event.task)) this.#audience.tell(event, journal.length);
  }

  async #inspect(): Promise<void> {
    const { run, journal } = this.opened;
    const holdUp = await this.#executor.inspect(this.#stored).catch(async (error: unknown) => {
      // It may have ended in good order since the last look.
      if ((await this.#engine.store.events(run.id, journal.length)).length === 0) throw error;
      return undefined;
    });
    if (holdUp !== undefined && holdUp !== this.#holdUp) this.warn("run-waits", holdUp);
    this.#holdUp = holdUp;
  }

  readonly #stir = (): void => {
    this.#isStirred = true;
    this.#wake?.();
  };

  async #rest(ms: number): Promise<void> {
    const timer = setTimeout(this.#stir, ms);
    if (!this.#isStirred)
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    clearTimeout(timer);
    this.#isStirred = false;
  }

  #closed(): GraphError {
    const { id, executor } = this.#stored;
    return new GraphError("closed", `The runtime was closed. Run "${id}" goes on at ${executor}.`);
  }
}
