import { GraphError } from "@graph/spec/errors";
import type { Driver } from "../driver/driver.ts";
import type { Listener } from "../events.ts";
import type { Store, StoredRun } from "../extensions/store.ts";
import type { Feed } from "../following/feed.ts";
import type { Extensions } from "../jobs/services.ts";
import type { Platform } from "../platform/platform.ts";
import { checkVersion } from "../plugins.ts";
import { memoryStore } from "../stores/memory.ts";
import { Environments } from "./environments.ts";
import { collectExtensions } from "./extensions.ts";
import { Modes } from "./mode.ts";
import type { DriveOptions, RuntimeOptions } from "./options.ts";
import { Programs } from "./programs.ts";

/** The parts that the methods of one runtime share. */
export class Engine {
  readonly options: RuntimeOptions;
  readonly extensions: Extensions;
  readonly store: Store;
  readonly programs: Programs;
  readonly modes: Modes;
  readonly environments: Environments;
  /** The runs that it holds, each with the promise of its release. */
  readonly held: Map<Driver, Promise<unknown>> = new Map();
  readonly hosts: Set<{ wake(run: StoredRun): void; close(): Promise<void> }> = new Set();
  /** By thread, the calls that wait for it. */
  readonly lines: Map<string, { close(): Promise<void> }> = new Map();
  /** Set by the first host. Until then, runs spend nothing on readers. */
  feed: Feed | undefined;
  isClosed = false;

  constructor(platform: Platform, options: RuntimeOptions) {
    this.options = options;
    this.extensions = collectExtensions(platform, options);
    this.store = options.store ?? memoryStore();
    checkVersion("store", this.store);
    if (options.executor) checkVersion("executor", options.executor);
    this.programs = new Programs(this.extensions, options);
    this.modes = new Modes(this.extensions, options);
    this.environments = new Environments(platform, options);
  }

  now(): number {
    return this.extensions.platform.clock.now();
  }

  get longestSleepMs(): number {
    return (this.options.maxSleepSeconds ?? 60) * 1000;
  }

  listeners({ onEvent }: DriveOptions = {}): readonly Listener[] {
    const { listeners = [] } = this.options;
    return onEvent ? [...listeners, onEvent] : listeners;
  }

  assertOpen(): void {
    if (this.isClosed) throw new GraphError("closed", "The runtime is closed.");
  }
}
