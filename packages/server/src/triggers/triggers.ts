import { messageOf } from "@graph/spec/errors";
import { tickText, timetableOf } from "@graph/spec/internal";
import type { Parts } from "../parts.ts";
import { Catalog, type Listing } from "./catalog.ts";
import type { Warn } from "./launch.ts";
import { Ticker } from "./ticker.ts";

interface Options {
  /** How often to look at the folder, and to try a tick again. */
  everyMs: number;
  warn: Warn;
  tell: ((message: string) => void) | undefined;
}

/** In a large folder, looking for changes takes no more than this share of the time. */
const SHARE_OF_LOOKING = 1 / 20;
const LONGEST_BETWEEN_LOOKS_MS = 15_000;

/** Follows the folder's triggers, and gives each tick to the host when its time comes. */
export class Triggers {
  hooks: Listing["hooks"] = new Map();
  readonly #parts: Parts;
  readonly #options: Options;
  readonly #catalog: Catalog;
  readonly #tickers = new Map<string, Ticker>();
  /** A tick that is slow to start holds up only its own trigger. */
  readonly #busy = new Map<Ticker, Promise<unknown>>();
  #said = new Set<string>();
  #looks = 0;
  #lookAt = 0;
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(parts: Parts, options: Options) {
    this.#parts = parts;
    this.#options = options;
    const { mock, dryRun } = parts.extensions;
    this.#catalog = new Catalog(parts.graphFiles, dryRun ? "dry" : mock ? "mock" : "real");
  }

  /** Resolves once the folder has been read. */
  start(): Promise<void> {
    return this.#pass();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  async #pass(): Promise<void> {
    const now = Date.now();
    // Before the look, so that a tick belongs either to a trigger as it was or to the one that takes its place.
    this.#catchUp(now);
    if (performance.now() >= this.#lookAt) {
      await this.#look(now).catch((error) => {
        if (!this.#isClosed) this.#report([`Cannot look for triggers: ${messageOf(error)}`]);
      });
      this.#catchUp(now);
    }
    if (this.#isClosed) return;
    let waitMs = this.#options.everyMs;
    for (const ticker of this.#tickers.values())
      waitMs = Math.min(waitMs, ticker.nextAfter(now) - Date.now());
    this.#timer = setTimeout(() => void this.#pass(), Math.max(waitMs, 1)).unref();
  }

  #catchUp(now: number): void {
    for (const ticker of this.#tickers.values()) {
      if (this.#isClosed || ticker.dueAt > now || this.#busy.has(ticker)) continue;
      this.#busy.set(
        ticker,
        ticker.catchUp(now).finally(() => this.#busy.delete(ticker)),
      );
    }
  }

  async #look(now: number): Promise<void> {
    const began = performance.now();
    const { crons, hooks, problems } = await this.#catalog.read();
    // The first look checks every graph, and later ones only those that have changed.
    const restMs = this.#looks++ === 0 ? 0 : (performance.now() - began) / SHARE_OF_LOOKING;
    this.#lookAt = began + Math.min(restMs, LONGEST_BETWEEN_LOOKS_MS);
    const { tell, warn } = this.#options;

    for (const [name, [entry]] of hooks)
      if (!this.hooks.has(name)) tell?.(`${entry?.path} runs at POST /hooks/${name}`);
    for (const name of this.hooks.keys()) if (!hooks.has(name)) tell?.(`/hooks/${name} is gone`);
    this.hooks = hooks;
    this.#report(problems);

    for (const entry of crons) {
      const known = this.#tickers.get(entry.key);
      if (known) known.entry = entry;
      else {
        const ticker = new Ticker(this.#parts, entry, await timetableOf(entry.trigger), now, warn);
        this.#tickers.set(entry.key, ticker);
        const { cron, timezone } = entry.trigger;
        tell?.(`${entry.path} runs at "${cron}" (${timezone}), next at ${tickText(ticker.nextAfter(now))}`);
      }
    }
    const keys = new Set(crons.map(({ key }) => key));
    for (const [key, ticker] of this.#tickers) {
      if (keys.has(key) || this.#isClosed) continue;
      await this.#busy.get(ticker);
      this.#tickers.delete(key);
      await ticker.remove(now);
      tell?.(`${ticker.entry.path} no longer runs at "${ticker.entry.trigger.cron}"`);
    }
  }

  /** Each problem is told once, for as long as it lasts. */
  #report(problems: readonly string[]): void {
    for (const problem of problems) if (!this.#said.has(problem)) this.#options.warn(problem);
    this.#said = new Set(problems);
  }
}
