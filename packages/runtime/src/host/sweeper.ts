import { GraphError, messageOf } from "@graph/spec/errors";
import type { Listener } from "../events.ts";
import type { StoredRun } from "../extensions/store.ts";
import type { Engine } from "../runs/engine.ts";
import { summaryOf } from "../runs/namespaces.ts";
import { MOST_TAKEOVERS, takeUpRun } from "../runs/takeover.ts";
import type { Call, Calls } from "./calls.ts";
import type { HostOptions } from "./options.ts";

const PAGE = 50;
const LONGEST_RETRY_MS = 5 * 60_000;
/** A run whose code is slow to load must not hold up the others. */
const LONGEST_START_MS = 1000;
/** A crash counts against every run in the process, so the later a try, the fewer runs have it together. */
const AT_ONCE: Readonly<Record<number, number>> = { [MOST_TAKEOVERS - 1]: 20, [MOST_TAKEOVERS]: 1 };
const LONGEST_TRY_MS = 30_000;
/** Each time this many due runs are not this host's to take, it waits one more interval. */
const PASSED_PER_INTERVAL = 500;
const DROP_UPLOADS_MS = 600_000;

async function within(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
  clearTimeout(timer);
}

/** Takes up the store's runs whose holder has died or whose time has come, whichever process began them. */
export class Sweeper {
  readonly #engine: Engine;
  readonly #calls: Calls;
  readonly #options: HostOptions;
  readonly #everyMs: number;
  /** A run that cannot go on here, such as one that needs another program's handlers, is tried ever less often. */
  readonly #refused = new Map<string, { retryAt: number; waitMs: number; error: unknown }>();
  readonly #starting = new Map<string, Promise<void>>();
  /** The runs that have such a try here, with its number, until they make progress or are let go. */
  readonly #tries = new Map<string, { number: number; until: number }>();
  /** The namespaces that were at their `maxRuns` in this sweep. Their paused runs stay due. */
  readonly #full = new Set<string>();
  #isFailing = false;
  #droppedUploadsAt: number;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #sweeping: Promise<void>;

  constructor(engine: Engine, calls: Calls, options: HostOptions) {
    this.#engine = engine;
    this.#calls = calls;
    this.#options = options;
    this.#everyMs = (options.sweepSeconds ?? 1) * 1000;
    this.#droppedUploadsAt = engine.now();
    this.#sweeping = this.#tick();
  }

  accepts(run: StoredRun): boolean {
    return this.#engine.modes.allows(run.mode) && (this.#options.accepts?.(summaryOf(run)) ?? true);
  }

  /** Why the run could not go on here at the last try. */
  refusalOf(id: string): unknown {
    return this.#refused.get(id)?.error;
  }

  /** Takes up a run that has just become due, ahead of the next sweep. */
  wake(run: StoredRun): void {
    if (this.accepts(run) && !this.#refused.has(run.id)) void this.takeUp(run);
  }

  /** Resolves once the run has begun or is left alone. It never rejects. */
  takeUp({ id, namespace, takeovers }: StoredRun): Promise<void> {
    const known = this.#starting.get(id);
    if (known || this.#calls.isClosed || this.#calls.isFull) return known ?? Promise.resolve();
    const number = takeovers + 1;
    const most = AT_ONCE[number];
    if (most) {
      const [other] = this.#tries.values();
      if (other && (other.number !== number || this.#tries.size >= most)) return Promise.resolve();
      this.#tries.set(id, { number, until: this.#engine.now() + LONGEST_TRY_MS });
    }
    const starting = this.#start(id, namespace).finally(() => this.#starting.delete(id));
    this.#starting.set(id, starting);
    return starting;
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await within(LONGEST_START_MS, Promise.all([this.#sweeping, ...this.#starting.values()]));
  }

  async #start(id: string, namespace: string): Promise<void> {
    const { env, onEvent } = this.#options;
    const heard: Listener = (event, run) => {
      if (event.event === "give_up") this.#calls.warn(`Run "${id}" has failed. ${event.error.message}`);
      return onEvent?.(event, run);
    };
    try {
      const call: Call = (hooks) =>
        takeUpRun(this.#engine, id, { env, ...hooks }, true).finally(() => this.#tries.delete(id));
      await this.#calls.begin(id, call, heard);
      this.#refused.delete(id);
    } catch (error) {
      if (GraphError.is(error) && error.code === "too-many-runs") {
        this.#full.add(namespace);
        return;
      }
      const earlier = this.#refused.get(id);
      if (!earlier && !this.#calls.isClosed)
        this.#calls.warn(`Run "${id}" cannot go on here: ${messageOf(error)}`);
      const waitMs = Math.min(2 * (earlier?.waitMs ?? this.#everyMs), LONGEST_RETRY_MS);
      this.#refused.set(id, { retryAt: this.#engine.now() + waitMs, waitMs, error });
    }
  }

  async #tick(): Promise<void> {
    let waitMs = this.#everyMs;
    try {
      waitMs = await this.#sweep();
      if (this.#engine.now() - this.#droppedUploadsAt >= DROP_UPLOADS_MS) {
        this.#droppedUploadsAt = this.#engine.now();
        await this.#engine.store.dropUploads(this.#droppedUploadsAt);
      }
      this.#isFailing = false;
    } catch (error) {
      if (!this.#isFailing && !this.#calls.isClosed)
        this.#calls.warn(`Cannot look for runs to take up: ${messageOf(error)}`);
      this.#isFailing = true;
    }
    if (this.#calls.isClosed) return;
    this.#timer = setTimeout(() => {
      this.#sweeping = this.#tick();
    }, waitMs);
    // A browser's timer is a number.
    if (this.#options.keepAlive === false) Object(this.#timer).unref?.();
  }

  /** Gives how long to wait for the next sweep. */
  async #sweep(): Promise<number> {
    const engine = this.#engine;
    for (const [id, { number, until }] of this.#tries) {
      const isUndecided = this.#starting.has(id) || (await engine.store.get(id))?.takeovers === number;
      if (!isUndecided || until <= engine.now()) this.#tries.delete(id);
    }
    // One that was still due would have been tried again by now.
    for (const [id, { retryAt }] of this.#refused)
      if (retryAt + LONGEST_RETRY_MS < engine.now()) this.#refused.delete(id);
    this.#full.clear();
    let passed = 0;
    for (let after: StoredRun | undefined; !this.#calls.isClosed && !this.#calls.isFull; ) {
      const now = engine.now();
      const { runs, next = Infinity } = await engine.store.due({ now, limit: PAGE, after });
      const own = runs.filter(
        (run) =>
          this.accepts(run) &&
          !(run.status === "paused" && this.#full.has(run.namespace)) &&
          (this.#refused.get(run.id)?.retryAt ?? 0) <= now,
      );
      if (own.length > 0) await within(LONGEST_START_MS, Promise.all(own.map((run) => this.takeUp(run))));
      passed += runs.length - own.length;
      after = runs[PAGE - 1];
      if (after) continue;
      const extraMs = this.#everyMs * Math.floor(passed / PASSED_PER_INTERVAL);
      return Math.max(Math.min(this.#everyMs, next - engine.now()), 1) + extraMs;
    }
    return this.#everyMs;
  }
}
