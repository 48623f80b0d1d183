import type { JsonObject } from "@graph/spec/json";
import { type HeardRun, isLive, type Listener, type RunEvent } from "../events.ts";
import type { InboxMessage, Store } from "../extensions/store.ts";
import type { Run } from "../scheduler/run.ts";
import type { Environment } from "../secrets/environment.ts";
import { hideEvent } from "../secrets/events.ts";

/** Notes lie in the inbox, where anyone may write and the first of a key stands. */
const NOTE = "note:";

export function callListener(listener: Listener, event: RunEvent, run: HeardRun): void {
  try {
    // A copy, since the run and a store in memory keep the event. The values in it are frozen, and a start's memory may be a getter.
    const copy =
      event.event === "run_start"
        ? Object.defineProperties({}, Object.getOwnPropertyDescriptors(event))
        : { ...event };
    const returned: unknown = listener(copy as RunEvent, run);
    if (returned instanceof Promise) returned.catch(() => {});
  } catch {
    // A listener only watches.
  }
}

/** Gives one run's events to its listeners, with credentials hidden. Nothing that they do reaches the run. */
export class Emitter {
  readonly run: Run;
  readonly environment: Environment;
  readonly isRelayed: boolean;
  readonly #listeners: readonly Listener[];
  readonly #store: Store | undefined;
  #notes: Map<string, string> | undefined;

  constructor(
    { run, environment }: Pick<Emitter, "run" | "environment">,
    listeners: readonly Listener[],
    store?: Store,
    isRelayed: boolean = false,
  ) {
    this.run = run;
    this.environment = environment;
    this.isRelayed = isRelayed;
    this.#listeners = listeners;
    this.#store = store;
  }

  get isHeard(): boolean {
    return this.#listeners.length > 0 || this.#store?.announce !== undefined;
  }

  emit(given: RunEvent, position: number): void {
    if (this.#listeners.length === 0 && !(this.#store?.announce && isLive(given))) return;
    const event = hideEvent(given, this.environment);
    if (this.#store?.announce && !this.isRelayed && isLive(event))
      this.#store.announce(this.run.id, { event, position });
    for (const listener of this.#listeners) callListener(listener, event, new RunView(this, position));
  }

  readNotes(inbox: readonly InboxMessage[]): void {
    for (const { key, value } of inbox) {
      if (!key.startsWith(NOTE) || typeof value?.text !== "string") continue;
      this.#notes ??= new Map();
      this.#notes.set(key.slice(NOTE.length), value.text);
    }
  }

  noted(name: string): string | undefined {
    return this.#notes?.get(name);
  }

  async note(name: string, text: string): Promise<void> {
    if (this.#notes?.has(name)) return;
    const message = {
      key: NOTE + name,
      at: this.run.now,
      value: { text: this.environment.hide(String(text)) },
    };
    this.readNotes([message]);
    await this.#store?.post(this.run.id, message);
  }
}

class RunView implements HeardRun {
  readonly id: string;
  readonly position: number;
  readonly #emitter: Emitter;

  constructor(emitter: Emitter, position: number) {
    this.id = emitter.run.id;
    this.position = position;
    this.#emitter = emitter;
  }

  get graph(): string {
    return this.#emitter.run.start.graph;
  }

  get thread(): string | undefined {
    return this.#emitter.run.thread;
  }

  get state(): JsonObject {
    const { run, environment } = this.#emitter;
    return environment.hide(run.root.state.view());
  }

  get isRelayed(): boolean {
    return this.#emitter.isRelayed;
  }

  note(name: string, text: string): void {
    // If the store is failing, the run's next step says so.
    this.#emitter.note(name, text).catch(() => {});
  }

  noted(name: string): string | undefined {
    return this.#emitter.noted(name);
  }
}
