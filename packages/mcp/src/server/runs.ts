import { setTimeout as sleep } from "node:timers/promises";
import type { Graph, JsonObject, RunEvent, RunOptions, RunResult, Runtime } from "@graph/runtime";
import { GraphError } from "@graph/runtime";
import { withoutCredentials } from "@graph/runtime/internal";

/** Only runs with such an id can be reached by a client, and nobody can guess one. */
const ID_PREFIX = "mcp-";
const POLL_MS = 500;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** Someone else was first, and the run's state says what came of it. */
const OVERTAKEN = ["already-answered", "wait-closed", "run-busy"];

const isOvertaken = (error: unknown): boolean => GraphError.is(error) && OVERTAKEN.includes(error.code);

type Hear = (event: RunEvent) => void;

/** The runs that clients start. They belong to the server, so that no request's end stops one. */
export class Runs {
  readonly #runtime: Runtime;
  readonly #names: Set<string>;
  readonly #options: RunOptions;
  readonly #starting = new Map<string, Promise<void>>();
  readonly #driven = new Map<string, Promise<RunResult>>();
  readonly #listeners = new Map<string, Set<Hear>>();
  readonly #alarms = new Map<string, NodeJS.Timeout>();

  constructor(runtime: Runtime, graphs: readonly Graph[], options: RunOptions = {}) {
    this.#runtime = runtime;
    this.#names = new Set(graphs.map(({ plan }) => plan.name));
    this.#options = options;
  }

  newId(): string {
    return ID_PREFIX + crypto.randomUUID();
  }

  /** Gives the undo. */
  listen(id: string, hear: Hear): () => void {
    const listeners = this.#listeners.get(id) ?? new Set();
    this.#listeners.set(id, listeners.add(hear));
    return () => {
      listeners.delete(hear);
      if (listeners.size === 0) this.#listeners.delete(id);
    };
  }

  /** Refuses the id of any run but one that a client started, of a graph that is served here. */
  async check(id: unknown): Promise<string> {
    const isOurs = typeof id === "string" && id.startsWith(ID_PREFIX);
    if (isOurs && this.#names.has((await this.#runtime.plan(id)).name)) return id;
    throw new GraphError("unknown-run", 'There is no such run. Give as "id" the one that a call returned.');
  }

  /** Resolves once the store has a run that is starting, or its start has failed. */
  async stored(id: string): Promise<void> {
    await this.#starting.get(id);
  }

  get(id: string): Promise<RunResult> {
    return this.#runtime.get(id);
  }

  start(id: string, graph: Graph, input: unknown): Promise<RunResult> {
    let stopListening = (): void => {};
    const heard = new Promise((resolve) => {
      stopListening = this.listen(id, resolve);
    });
    const running = this.#drive(id, (hooks) =>
      this.#runtime.run(graph, input, { ...this.#options, id, ...hooks }),
    );
    const forget = (): void => {
      stopListening();
      this.#starting.delete(id);
    };
    this.#starting.set(id, Promise.race([heard, running]).then(forget, forget));
    return running;
  }

  cancel(id: string): Promise<RunResult> {
    return this.#drive(id, (hooks) => this.#runtime.cancel(id, hooks));
  }

  /** Undefined if the run is in other hands. Even with no answers, it releases no `pause`. */
  async resume(id: string, answers: Record<string, JsonObject> = {}): Promise<RunResult | undefined> {
    try {
      const result = await this.#drive(id, (hooks) => this.#runtime.resume(id, { answers, ...hooks }));
      return result.status === "running" ? undefined : result;
    } catch (error) {
      if (isOvertaken(error)) return undefined;
      throw error;
    }
  }

  /** Waits until the run ends or pauses, and takes it over if its process has gone or its time has come. */
  async settle(id: string, signal: AbortSignal): Promise<RunResult> {
    for (;;) {
      await this.#driven.get(id)?.catch(() => {});
      const result = await this.get(id);
      const isDue = result.status === "paused" && (result.wakeAt ?? Infinity) <= Date.now();
      if (result.status !== "running" && !isDue) return this.#setAlarm(result);
      const resumed = await this.resume(id);
      if (resumed) return resumed;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  async #drive(id: string, work: (hooks: RunOptions) => Promise<RunResult>): Promise<RunResult> {
    const onEvent: Hear = (event) => {
      for (const hear of this.#listeners.get(id) ?? []) hear(event);
    };
    const driving = work({ env: this.#options.env, onEvent }).then(withoutCredentials);
    if (!this.#driven.has(id)) this.#driven.set(id, driving);
    try {
      return this.#setAlarm(await driving);
    } finally {
      if (this.#driven.get(id) === driving) this.#driven.delete(id);
    }
  }

  /** A long delay, or a wait's timeout, ends on time whether or not a client is looking. */
  #setAlarm(result: RunResult): RunResult {
    const { id, status, wakeAt } = result;
    clearTimeout(this.#alarms.get(id));
    this.#alarms.delete(id);
    if (status !== "paused" || wakeAt === undefined) return result;
    // If this fails, as it does once the runtime is closed, the next to ask for the run is told why.
    const wake = (): void => void this.settle(id, AbortSignal.abort()).catch(() => {});
    this.#alarms.set(id, setTimeout(wake, Math.min(wakeAt - Date.now(), LONGEST_TIMER_MS)).unref());
    return result;
  }
}
