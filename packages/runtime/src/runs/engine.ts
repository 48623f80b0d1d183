import { GraphError, type JsonObject, messageOf, type Plan, toJson } from "@graph/spec/plan";
import type { GraphCode } from "../code.ts";
import { afterEventLoopTurn } from "../driver/alarms.ts";
import { Audience } from "../driver/audience.ts";
import { cancelKeyOf, Driver } from "../driver/driver.ts";
import { Environment, Inherited, type Variables } from "../driver/environment.ts";
import { type Extensions, Services } from "../driver/services.ts";
import type { JournalEvent, Listener, RunStartEvent } from "../events.ts";
import type { Lease, NewRun, Store, StoredRun, ThreadEntry } from "../extensions/store.ts";
import type { Host } from "../host/host.ts";
import { type Graph, type GraphSource, isLoaded, loadWith } from "../load.ts";
import { keptScript } from "../mock/kept.ts";
import { Mock } from "../mock/mock.ts";
import { type MockScript, readScript, type Script } from "../mock/script.ts";
import { findFormat, withCodeAdvice } from "../nodes/built-in.ts";
import { checkVersion } from "../plugins.ts";
import { type Program, programOf } from "../program.ts";
import { type RunResult, resultOf } from "../result.ts";
import { replay, startOf } from "../scheduler/replay.ts";
import type { Run, Setting } from "../scheduler/run.ts";
import { storeErrors } from "../stores/errors.ts";
import { memoryStore } from "../stores/memory.ts";
import { checkImplementations, collectExtensions } from "./extensions.ts";
import type { DriveOptions, RuntimeOptions } from "./options.ts";

/** A run with its state rebuilt. */
export interface Opened {
  program: Program;
  run: Run;
  journal: readonly JournalEvent[];
  /** If the run has looked at the environment already. */
  inherited?: Inherited;
  /** It began with a script of its own, which goes before the runtime's. */
  hasOwnScript?: boolean;
  /** Set if an executor holds it. */
  far?: StoredRun;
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
  readonly #mock: JsonObject | undefined;
  readonly #scripts = new WeakMap<Program, Script>();
  readonly #checked = new WeakSet<Program>();
  /** By the hash of their plans, the imports of the compiled graphs that it has met. A store holds no code. */
  readonly #code = new Map<string, GraphCode>();
  /** The runs that it holds, each with the promise of its release. */
  readonly #held = new Map<Driver, Promise<unknown>>();
  #inherited: Inherited | undefined;
  #isClosed = false;

  constructor(host: Host, options: RuntimeOptions) {
    this.options = options;
    this.extensions = collectExtensions(host, options);
    this.store = options.store ?? memoryStore();
    checkVersion("store", this.store);
    if (options.executor) checkVersion("executor", options.executor);
    if (options.mock === undefined) return;
    // A format may read it in its own way, and that is known only with the graph.
    if (!options.formats?.length) readScript(options.mock);
    this.#mock = toJson(options.mock, "The mock script") as JsonObject;
  }

  now(): number {
    return this.extensions.host.clock.now();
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
      this.#inherited = new Inherited(this.extensions.host.env());
    return this.#inherited;
  }

  load(source: GraphSource): Promise<Graph> {
    return loadWith(this.extensions.host, source, this.options);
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
      await program.modules.get(reference, this.extensions.host, dir);
    return program;
  }

  /** Under a mock, what is missing may never be needed. */
  async check(program: Program, journal: readonly JournalEvent[]): Promise<void> {
    const { dir, dryRun } = journal[0] as RunStartEvent;
    if (program.plan.format !== undefined) findFormat(this.extensions, program.plan.format);
    if (this.#mock) this.#ownScript(program, this.#mock);
    if (this.#mock || dryRun || this.#checked.has(program) || keptScript(journal)) return;
    await checkImplementations(program, this.extensions, dir).catch((error) =>
      Promise.reject(withCodeAdvice(error, this.extensions, program.plan)),
    );
    this.#checked.add(program);
  }

  /** A run's own mock script, or else this runtime's, as a journal may hold it. */
  scriptToKeep(program: Program, env: Variables | undefined, own?: MockScript): JsonObject | undefined {
    const script = own === undefined ? this.#mock : (toJson(own, "The mock script") as JsonObject);
    if (own !== undefined) this.#read(script as JsonObject, program);
    return script && new Environment(program.variables, this.inherited(), env).redact(script);
  }

  /** For what a caller gives. Other variables stay: an input may well name the same region or stage as one. */
  withoutCredentials<T>(
    given: T,
    { credentials }: Program,
    env: Variables | undefined,
    inherited: Inherited = this.inherited(),
  ): T {
    return new Environment(credentials, inherited, env).redact(given);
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

  /** All that a replay of the run needs. */
  async read(
    id: string,
  ): Promise<{ stored: StoredRun; program: Program; setting: Setting; journal: JournalEvent[] }> {
    const { store } = this;
    const stored = await this.find(id);
    const journal = await store.events(id);
    const { dir } = startOf(id, journal);
    const code =
      this.#code.get(stored.planHash) ??
      this.options.graphs?.find(({ plan }) => plan.name === stored.graph)?.code;
    const program = await this.program({ plan: await this.planOf(stored), dir, code });
    const { namespace, thread, threadLength } = stored;
    const carried = thread === undefined ? [] : await store.thread(namespace, thread, threadLength);
    return { stored, program, journal, setting: settingOf(program, stored, carried) };
  }

  async open(id: string, length?: number): Promise<Opened> {
    const { stored, program, setting, journal } = await this.read(id);
    const far = stored.executor === undefined ? undefined : stored;
    return { program, journal, far, run: replay(setting, journal.slice(0, length)) };
  }

  /** Drives a run until it ends or pauses, and then gives up its lease. `begin` sets it going. */
  drive(
    opened: Opened,
    lease: Lease,
    options: DriveOptions,
    begin: (driver: Driver) => void,
  ): Promise<RunResult> {
    const { program, run, journal, inherited = this.inherited() } = opened;
    const mock = this.mockFor(opened);
    const environment = new Environment(program.variables, inherited, options.env);
    const driver = new Driver(run, new Services(this.extensions, program, run, environment, mock), {
      store: this.store,
      lease,
      length: journal.length,
      cancelKey: cancelKeyOf(journal),
      audience: new Audience(run, this.listeners(options), this.store),
      longestSleepMs: this.longestSleepMs,
      afterTurn: afterEventLoopTurn,
    });
    const released = this.#hold(driver, lease, options.signal, () => {
      this.#assertOpen();
      for (const message of mock?.strayKeys(program.root) ?? []) driver.warn("unknown-node", message);
      begin(driver);
    });
    this.#held.set(driver, released);
    return released.then(() => resultOf(run));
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

  mockFor({ program, journal, hasOwnScript }: Omit<Opened, "run">): Mock | undefined {
    if (this.#mock && !hasOwnScript) return new Mock(this.#ownScript(program, this.#mock), journal);
    const script = this.keptScript(program, journal);
    return script && new Mock(readScript(script), journal);
  }

  /** The script that the journal has, as version 1 spells it. */
  keptScript(program: Program, journal: readonly JournalEvent[]): MockScript | undefined {
    const kept = keptScript(journal) ?? ((journal[0] as RunStartEvent).dryRun && {});
    return kept && this.#translate(kept, program);
  }

  #ownScript(program: Program, json: JsonObject): Script {
    const script = this.#scripts.get(program) ?? this.#read(json, program);
    this.#scripts.set(program, script);
    return script;
  }

  #read(json: JsonObject, program: Program): Script {
    return readScript(this.#translate(json, program));
  }

  #translate(json: JsonObject, { plan }: Program): MockScript {
    return this.extensions.formats.get(plan.format ?? "")?.mock?.(json, plan) ?? json;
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
        await this.keepMemory(driver.services, (code, message) => driver.warn(code, message));
    } finally {
      own?.removeEventListener("abort", cancel);
      await driver.services.close();
      await this.release(lease, (message) => driver.warn("lease-kept", message));
      this.#held.delete(driver);
    }
  }

  /** For a format that has its own place for memory. */
  async keepMemory(
    { run, program }: Pick<Opened, "run" | "program">,
    warn: (code: string, message: string) => void,
  ): Promise<void> {
    const memory = this.extensions.formats.get(program.plan.format ?? "")?.memory;
    if (!memory || !run.hasEnded) return;
    try {
      await memory.keep({
        plan: program.plan,
        result: resultOf(run),
        events: await this.store.events(run.id),
      });
    } catch (error) {
      warn("state-not-saved", messageOf(error));
    }
  }

  #assertOpen(): void {
    if (this.#isClosed) throw new GraphError("closed", "The runtime is closed.");
  }
}
