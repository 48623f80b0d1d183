import { GraphError, messageOf } from "@graph/spec/errors";
import type { Plan } from "@graph/spec/plan";
import type { GraphCode } from "../code.ts";
import { afterEventLoopTurn } from "../driver/alarms.ts";
import { Audience } from "../driver/audience.ts";
import { cancelKeyOf, Driver } from "../driver/driver.ts";
import { Environment, Inherited, type Variables } from "../driver/environment.ts";
import { type Extensions, Services } from "../driver/services.ts";
import type { JournalEvent, Listener, RunStartEvent } from "../events.ts";
import type { Lease, NewRun, Store, StoredRun, ThreadEntry } from "../extensions/store.ts";
import { type Graph, type GraphSource, isLoaded, loadWith } from "../load.ts";
import { keepOfFormat } from "../memory/of-format.ts";
import type { Mock } from "../mock/mock.ts";
import { findFormat, withCodeAdvice } from "../nodes/built-in.ts";
import type { Platform } from "../platform/platform.ts";
import { checkVersion } from "../plugins.ts";
import { type Program, programOf } from "../program.ts";
import { type RunResult, resultOf } from "../result.ts";
import { replay, startOf } from "../scheduler/replay.ts";
import type { Run, Setting } from "../scheduler/run.ts";
import { RunStore, revealEvents } from "../secrets/events.ts";
import { storeErrors } from "../stores/errors.ts";
import { memoryStore } from "../stores/memory.ts";
import { checkImplementations, collectExtensions } from "./extensions.ts";
import { Modes, modeOf } from "./mode.ts";
import { givenNamespace } from "./namespaces.ts";
import type { DriveOptions, RuntimeOptions } from "./options.ts";
import { checkFolder, checkVariables } from "./surroundings.ts";

/** A run with its state rebuilt. */
export interface Opened {
  program: Program;
  run: Run;
  /** With its credentials filled in, as far as `environment` has them. */
  journal: readonly JournalEvent[];
  environment: Environment;
  /** Set if an executor holds it. */
  far?: StoredRun;
}

/** All that a replay of a run needs. */
export interface Read extends Pick<Opened, "program" | "environment"> {
  stored: StoredRun;
  setting: Setting;
  journal: JournalEvent[];
}

export function settingOf(
  program: Program,
  { id, thread }: Pick<NewRun, "id" | "thread">,
  carried: readonly ThreadEntry[],
): Setting {
  return {
    id,
    thread,
    carried,
    graph: program.root,
    limits: program.plan.limits,
    reducers: program.reducers,
  };
}

/** What the methods of one runtime share. */
export class Engine {
  readonly options: RuntimeOptions;
  readonly extensions: Extensions;
  readonly store: Store;
  readonly modes: Modes;
  readonly #checked = new WeakSet<Program>();
  /** By the hash of their plans, the imports of the compiled graphs that it has met. A store holds no code. */
  readonly #code = new Map<string, GraphCode>();
  /** The runs that it holds, each with the promise of its release. */
  readonly #held = new Map<Driver, Promise<unknown>>();
  #inherited: Inherited | undefined;
  #isClosed = false;

  constructor(platform: Platform, options: RuntimeOptions) {
    this.options = options;
    this.extensions = collectExtensions(platform, options);
    this.store = options.store ?? memoryStore();
    checkVersion("store", this.store);
    if (options.executor) checkVersion("executor", options.executor);
    this.modes = new Modes(this.extensions, options);
  }

  now(): number {
    return this.extensions.platform.clock.now();
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  get longestSleepMs(): number {
    return (this.options.maxSleepSeconds ?? 60) * 1000;
  }

  listeners({ onEvent }: DriveOptions = {}): readonly Listener[] {
    const { listeners = [] } = this.options;
    return onEvent ? [...listeners, onEvent] : listeners;
  }

  /** Runs that start together share one, until it is listed: none of them misses a variable that was set before it asked. */
  inherited(): Inherited {
    if (!this.#inherited || this.#inherited.isListed)
      this.#inherited = new Inherited(this.extensions.platform.env(), this.#inherited);
    return this.#inherited;
  }

  load(source: GraphSource): Promise<Graph> {
    return loadWith(this.extensions.platform, source, this.options);
  }

  /** Has a stored run go on with the code that `graph` imports. The run keeps its own plan. */
  async useCode(id: string, graph: Graph): Promise<void> {
    const { graph: name, planHash } = await this.find(id);
    if (!isLoaded(graph) || graph.plan.name !== name)
      throw new GraphError(
        "invalid-call",
        `Run "${id}" is of the graph "${name}". Give that one, compiled, as "graph".`,
      );
    if (graph.code) this.#code.set(planHash, graph.code);
  }

  async program({ plan, dir, code }: Graph): Promise<Program> {
    this.#assertOpen();
    const program = await programOf(plan, dir, code);
    const { formats } = this.extensions;
    if (code) this.#code.set(program.hash, code);
    if (code?.format && !formats.has(code.format.name)) formats.set(code.format.name, code.format);
    for (const reference of program.reducerRefs)
      await program.modules.get(reference, this.extensions.platform, dir);
    return program;
  }

  /** Under a mock, what is missing may never be needed. */
  async check(program: Program, journal: readonly JournalEvent[]): Promise<void> {
    if (program.plan.format !== undefined) findFormat(this.extensions, program.plan.format);
    if (this.#checked.has(program) || modeOf(journal) !== "real") return;
    await checkImplementations(program, this.extensions, (journal[0] as RunStartEvent).dir).catch((error) =>
      Promise.reject(withCodeAdvice(error, this.extensions, program.plan)),
    );
    this.#checked.add(program);
  }

  /** Throws unless a stored run can go on here as it began. */
  async checkToGoOn({ run, program, journal, environment }: Opened): Promise<void> {
    checkVariables(run.id, journal, environment);
    await checkFolder(this.extensions.platform, run.id, run.start, program);
    await this.check(program, journal);
  }

  /** The variables of a run that is to start or go on. */
  async variablesFor(
    { id, graph, namespace, thread }: Pick<NewRun, "id" | "graph" | "namespace" | "thread">,
    { env }: DriveOptions,
  ): Promise<Variables | undefined> {
    if (!this.options.envFor) return env;
    try {
      return {
        ...(await this.options.envFor({ id, graph, namespace: givenNamespace(namespace), thread })),
        ...env,
      };
    } catch (error) {
      throw new GraphError("missing-env", `"envFor" gave no variables for run "${id}": ${messageOf(error)}`);
    }
  }

  async find(id: string): Promise<StoredRun> {
    this.#assertOpen();
    if (typeof id !== "string")
      throw new GraphError("invalid-call", 'Name the run by its id, which is text: the "id" of its result.');
    const stored = await this.store.get(id);
    if (!stored) throw storeErrors.unknownRun(id);
    return stored;
  }

  async planOf({ id, planHash }: StoredRun): Promise<Plan> {
    const plan = await this.store.plan(planHash);
    if (!plan) throw new GraphError("corrupt-journal", `The store has lost the plan of run "${id}".`);
    return plan;
  }

  /** Without `going`, it is only to be looked at, and has no variables of its own. */
  async read(id: string, going?: DriveOptions): Promise<Read> {
    const { store } = this;
    const stored = await this.find(id);
    const events = await store.events(id);
    const start = startOf(id, events);
    const code =
      this.#code.get(stored.planHash) ??
      this.options.graphs?.find(({ plan }) => plan.name === stored.graph)?.code;
    const program = await this.program({ plan: await this.planOf(stored), dir: start.dir, code });
    const { namespace, thread, threadLength } = stored;
    const carried = thread === undefined ? [] : await store.thread(namespace, thread, threadLength);
    const given = going && (await this.variablesFor({ ...stored, thread: thread ?? start.thread }, going));
    const environment = new Environment(program.credentials, this.inherited(), given);
    const setting = settingOf(program, stored, environment.reveal(carried));
    return { stored, program, environment, setting, journal: revealEvents(events, environment) };
  }

  async open(id: string, going?: DriveOptions, length?: number): Promise<Opened> {
    const { stored, program, environment, setting, journal } = await this.read(id, going);
    const far = stored.executor === undefined ? undefined : stored;
    try {
      return { program, journal, environment, far, run: replay(setting, journal.slice(0, length)) };
    } catch (error) {
      // With `${NAME}` in place of a value, a replay may go another way.
      checkVariables(id, [], environment);
      throw error;
    }
  }

  /** Drives a run until it ends or pauses, and then gives up its lease. `begin` sets it going. */
  drive(
    { program, run, journal, environment }: Opened,
    lease: Lease,
    options: DriveOptions,
    begin: (driver: Driver) => void,
    mock: Mock | undefined = this.modes.mockFor(program, journal),
  ): Promise<RunResult> {
    const services = new Services(this.extensions, program, run, environment, mock);
    const driver = new Driver(run, services, {
      store: new RunStore(this.store, environment),
      lease,
      length: journal.length,
      cancelKey: cancelKeyOf(journal),
      audience: new Audience(services, this.listeners(options), this.store),
      longestSleepMs: this.longestSleepMs,
      afterTurn: afterEventLoopTurn,
    });
    const released = this.#hold(driver, lease, options.signal, () => {
      this.#assertOpen();
      for (const message of mock?.strayKeys(program.root) ?? []) driver.warn("unknown-node", message);
      begin(driver);
    });
    this.#held.set(driver, released);
    return released.then(() => resultOf(services));
  }

  /** Never rejects: the result or the error that came before is what the caller needs. */
  async release(lease: Lease, warn?: (message: string) => void): Promise<void> {
    try {
      await this.store.release(lease);
    } catch (error) {
      warn?.(`The store could not release run "${lease.id}", which may stay held: ${messageOf(error)}`);
    }
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const driver of this.#held.keys()) {
      driver.abandon(
        new GraphError(
          "closed",
          `The runtime was closed during run "${driver.services.run.id}", which can be resumed.`,
        ),
      );
    }
    await Promise.allSettled(this.#held.values());
    await this.options.executor?.close();
    await this.store.close();
  }

  async #hold(
    driver: Driver,
    lease: Lease,
    signal: AbortSignal | undefined,
    begin: () => void,
  ): Promise<void> {
    // One signal may serve many runs, and would warn of a leak past ten listeners.
    const own = signal && AbortSignal.any([signal]);
    const cancel = (): void => driver.cancel();
    try {
      begin();
      if (own?.aborted) cancel();
      own?.addEventListener("abort", cancel);
    } catch (error) {
      driver.abandon(error);
    }
    try {
      await driver.finished;
      if (driver.services.run.start.memory)
        await keepOfFormat(this, driver.services, (code, message) => driver.warn(code, message));
    } finally {
      own?.removeEventListener("abort", cancel);
      await driver.services.close();
      await this.release(lease, (message) => driver.warn("lease-kept", message));
      this.#held.delete(driver);
    }
  }

  #assertOpen(): void {
    if (this.#isClosed) throw new GraphError("closed", "The runtime is closed.");
  }
}
