import type { Store } from "@graph/runtime";
import {
  cancelKeyOf,
  Emitter,
  type Engine,
  type Environment,
  keepText,
  planOf,
  programOf,
  readEvent,
  readRun,
  readText,
  replay,
  startOf,
} from "@graph/runtime/driver";
import type { DueRun, IdleRun, RunKey } from "../work.ts";
import { checkDue } from "./due.ts";
import { Replica } from "./replica.ts";
import { accessTo, type RunAccess } from "./run-access.ts";

/** What an executor's worker can do with a runtime. */
export interface WorkerApi {
  readonly store: Store;
  /**
   * Whether the run has work to do at the time `now`. `takeovers` is how many of its drivers in a row have broken down.
   * After a few, this fails the run instead.
   */
  due(run: RunKey, now: number, takeovers?: number): Promise<DueRun | IdleRun>;
  /** Asks `envFor` each time. For an id that the store does not have, the credentials are the process's. */
  access(id: string): Promise<RunAccess>;
  /** Reads the whole journal, so keep it for the run's next job. */
  replica(id: string): Promise<Replica>;
  /** Stores a text that is too long for the executor to carry, for as long as the run, and gives its key. Conceal it first. */
  keepText(id: string, text: string): Promise<string>;
  readText(id: string, key: string): Promise<string>;
  /** Posts a cancel, unless the run has ended. */
  postCancel(id: string): Promise<void>;
  /**
   * No worker sees all of a run as it happens. So the one that has stored a pause or an end, as the last of `length`
   * events, tells its listeners all that led there.
   */
  tellListeners(id: string, length: number): Promise<void>;
}

export function workerApiOf(engine: Engine): WorkerApi {
  const { store } = engine;
  return {
    store,
    due: (run, now, takeovers = 0) => checkDue(engine, run, now, takeovers),
    access: async (id) => accessTo(engine, id, await environmentOf(engine, id)),
    replica: async (id) => new Replica(engine, await readRun(engine, id, {})),
    keepText: (id, text) => keepText(store, engine.extensions.platform, id, text),
    readText: (id, key) => readText(store, id, key),
    async postCancel(id) {
      const journal = await store.events(id);
      if (journal.at(-1)?.event !== "run_end")
        await store.post(id, { key: cancelKeyOf(journal), at: engine.now() });
    },
    tellListeners: (id, length) => tellListeners(engine, id, length),
  };
}

async function environmentOf(engine: Engine, id: string): Promise<Environment> {
  const stored = await engine.store.get(id);
  if (!stored) return engine.environments.create([]);
  const { credentials } = await programOf(await planOf(engine, stored), undefined);
  const start = startOf(id, await engine.store.events(id, 0, 1));
  return engine.environments.create(credentials, await engine.environments.variablesFor(stored, {}), start);
}

async function tellListeners(engine: Engine, id: string, length: number): Promise<void> {
  const listeners = engine.listeners();
  if (listeners.length === 0) return;
  const { setting, journal, environment } = await readRun(engine, id, {});
  const from = 1 + journal.slice(0, length - 1).findLastIndex(({ event }) => /^run_(pause|end)$/.test(event));
  const run = replay(setting, journal, Math.max(from, 1));
  const emitter = new Emitter({ run, environment }, listeners, engine.store);
  emitter.readNotes(await engine.store.inbox(id));
  for (const [index, event] of journal.slice(from, length).entries()) {
    if (event.event !== "run_start") readEvent(run, journal, from + index);
    emitter.emit(event, from + index + 1);
  }
}
