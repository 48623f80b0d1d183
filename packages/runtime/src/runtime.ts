import { checkOptions } from "@graph/spec/errors";
import type { Plan } from "@graph/spec/plan";
import { budgetsOf } from "./budgets/budgets.ts";
import type { Budgets } from "./budgets/types.ts";
import type { EraseOptions, EraseResult } from "./erasure/types.ts";
import type { JournalEvent } from "./events.ts";
import type { Value } from "./extensions/handler.ts";
import type { Embeddings } from "./extensions/provider.ts";
import type { RunFilter } from "./extensions/store.ts";
import { type Host, hostOf } from "./host/host.ts";
import type { HostOptions } from "./host/options.ts";
import { type Graph, type GraphSource, type LoadOptions, loadWith } from "./load.ts";
import { mediaOf } from "./media/media.ts";
import type { RuntimeMedia } from "./media/types.ts";
import { openEmbeddings } from "./models/embeddings.ts";
import type { Platform } from "./platform/platform.ts";
import { type RunResult, withoutCredentials } from "./result.ts";
import { cancelRun } from "./runs/cancel.ts";
import { Engine } from "./runs/engine.ts";
import { checkFilter } from "./runs/filter.ts";
import { forkRun } from "./runs/fork.ts";
import { closeEngine } from "./runs/holding.ts";
import { listRuns, type RunSummary, summaryOf } from "./runs/namespaces.ts";
import {
  type DriveOptions,
  type ForkOptions,
  OPTIONS,
  type ResumeOptions,
  type RunOptions,
  type RuntimeOptions,
  type SendOptions,
  type Sent,
} from "./runs/options.ts";
import { type PruneOptions, prune } from "./runs/prune.ts";
import { findRun, planOf } from "./runs/reading.ts";
import { resultNow } from "./runs/results.ts";
import { resumeRun } from "./runs/resume.ts";
import { sendSignal } from "./runs/signals.ts";
import { startRun } from "./runs/start.ts";
import { type StreamEvent, streamRun } from "./runs/stream.ts";
import { takeUpRun } from "./runs/takeover.ts";
import { listWaits, type WaitsPage, type WaitsQuery } from "./runs/waits.ts";
import type { Variables } from "./secrets/environment.ts";
import { restoreEvents } from "./stores/reading.ts";
import { threadsOf } from "./threads/threads.ts";
import type { Threads } from "./threads/types.ts";
import type { InputAnd, RunId, RunTypes } from "./typed.ts";
import type { UsageQuery, UsageReport } from "./usage/types.ts";

/** A run that fails resolves with its error. Only an invalid graph, input or call rejects. */
export interface Runtime {
  /** A string as input fills the graph's one required field. */
  run<Input, Output = unknown, Types extends RunTypes = RunTypes>(
    graph: GraphSource<Input, Output, Types>,
    ...rest: InputAnd<Input, RunOptions>
  ): Promise<RunResult<Output, Types>>;
  stream<Input, Output = unknown, Types extends RunTypes = RunTypes>(
    graph: GraphSource<Input, Output, Types>,
    ...rest: InputAnd<Input, RunOptions>
  ): AsyncGenerator<StreamEvent<RunResult<Output, Types>>, void>;
  /** Goes on after a pause, a crash or a failure. If another call holds the run, it gets the answers, and the result says `running`. */
  resume<Output = unknown, Types extends RunTypes = RunTypes>(
    id: RunId<Output, Types>,
    options?: ResumeOptions<Output, Types>,
  ): Promise<RunResult<Output, Types>>;
  /** Resolves once the signal is stored for a `receive` node. A paused run then goes on by a host, or by `resume`. */
  send(id: string, name: string, data?: unknown, options?: SendOptions): Promise<Sent>;
  /** Turns on a host, which wakes and takes over the store's runs until it or the runtime is closed. */
  host(options?: HostOptions): Host;
  /** Does once what a host does, for one run whose holder has died or whose `wakeAt` has come. Any other is left alone, and gives undefined. */
  takeUp(id: string, options?: DriveOptions): Promise<RunResult<unknown> | undefined>;
  /** Resolves once the run has ended. */
  cancel(id: string, options?: DriveOptions): Promise<RunResult<unknown>>;
  /** Runs a copy that keeps the results from before `from`. */
  fork(id: string, options: ForkOptions): Promise<RunResult<unknown>>;
  /** The run as it is, or as it was after its first `upTo` events, with `${NAME}` for each credential. */
  get(id: string, options?: { upTo?: number }): Promise<RunResult<unknown>>;
  /** Newest first. */
  list(filter?: RunFilter): Promise<RunSummary[]>;
  /** What waits for a person in all runs, oldest first, a page at a time. */
  waits(query?: WaitsQuery): Promise<WaitsPage>;
  /** The journal, less its first `after` events. */
  events(id: string, after?: number): Promise<JournalEvent[]>;
  /** The plan that the run began with, whatever has become of its file. */
  plan(id: string): Promise<Plan>;
  /** Removes runs that have ended, and gives their ids. Threads and memory stay. */
  prune(options?: PruneOptions): Promise<string[]>;
  /** Removes a namespace or one of its threads: runs, memory and media, mock ones too. Usage totals stay. */
  erase(options: EraseOptions): Promise<EraseResult>;
  /** What real runs' model calls have used, from totals that outlast the runs. */
  usage(query?: UsageQuery): Promise<UsageReport>;
  /** The conversations that runs have had. */
  readonly threads: Threads;
  /** The bytes of `media` values. */
  readonly media: RuntimeMedia;
  /** Caps on what a namespace spends, and on how many runs it has at once. */
  readonly budgets: Budgets;
  /** For use outside a run. `model` is `provider/model`, or an alias in the `models` of `graph`. */
  embeddings(model: string, options?: { graph?: GraphSource; env?: Variables }): Promise<Embeddings>;
  /** For the workers of an `Executor`, to use with `@graph/runtime/driver`. */
  readonly engine: Engine;
  /** Stops the runs in progress so that they can be resumed, and closes the store. */
  close(): Promise<void>;
}

export interface Api {
  /** Checks a graph once, for any number of runs. The type arguments are taken on trust. */
  load<Input = Value, Output = unknown, Types extends RunTypes = RunTypes>(
    source: GraphSource<Input, Output, Types>,
    options?: LoadOptions,
  ): Promise<Graph<Input, Output, Types>>;
  createRuntime(options?: RuntimeOptions): Runtime;
  /** Runs a graph once, on a runtime of its own. */
  run<Input, Output = unknown, Types extends RunTypes = RunTypes>(
    graph: GraphSource<Input, Output, Types>,
    ...rest: InputAnd<Input, RuntimeOptions & RunOptions>
  ): Promise<RunResult<Output, Types>>;
}

function checked<Options>(call: string, options: Options, known: readonly string[]): Options {
  checkOptions(call, options, known);
  return options;
}

export function apiFor(platform: Platform): Api {
  const ofOneRun = [...OPTIONS.runtime, ...OPTIONS.run];
  return {
    // A runtime's options will do, so that a program can have one object for both.
    load: async (source, options) =>
      loadWith(platform, source, checked("load()", options, OPTIONS.runtime)) as Promise<
        Graph<Value, Value, Value>
      >,
    createRuntime: (options = {}) =>
      runtimeOf(new Engine(platform, checked("createRuntime()", options, OPTIONS.runtime))),
    run: async (graph: GraphSource, input?: unknown, options: RuntimeOptions & RunOptions = {}) =>
      startRun(new Engine(platform, checked("run()", options, ofOneRun)), graph, input, options),
  };
}

function runtimeOf(engine: Engine): Runtime {
  const { store } = engine;
  return {
    run: async (graph: GraphSource, input?: unknown, options: RunOptions = {}) =>
      startRun(engine, graph, input, checked("run()", options, OPTIONS.run)),
    stream: (graph: GraphSource, input?: unknown, options: RunOptions = {}) =>
      streamRun(engine, options, async (hooks) =>
        startRun(engine, graph, input, { ...checked("stream()", options, OPTIONS.run), ...hooks }),
      ),
    resume: async (id, options = {}) => resumeRun(engine, id, checked("resume()", options, OPTIONS.resume)),
    async send(id, name, data, options = {}) {
      checkOptions("send()", options, ["key", "env"]);
      return sendSignal(engine, id, name, data, options);
    },
    host: (options = {}) => hostOf(engine, options),
    takeUp: async (id, options = {}) => takeUpRun(engine, id, checked("takeUp()", options, OPTIONS.drive)),
    cancel: async (id, options = {}) => cancelRun(engine, id, checked("cancel()", options, OPTIONS.drive)),
    fork: async (id, options) => forkRun(engine, id, checked("fork()", options, OPTIONS.fork)),
    async get(id, options = {}) {
      const { upTo } = checked("get()", options, ["upTo"]);
      return withoutCredentials(
        await resultNow(engine, id, undefined, upTo === undefined ? undefined : Math.max(upTo, 1)),
      );
    },
    async list(filter = {}) {
      checkFilter(filter, "list");
      return (await listRuns(store, filter)).map(summaryOf);
    },
    waits: (query = {}) => listWaits(engine, query),
    async events(id, after = 0) {
      const page = await store.events((await findRun(engine, id)).id, Math.max(after, 0));
      return (await restoreEvents(store, id, page)).map((event) => ({ ...event }));
    },
    plan: async (id) => structuredClone(await planOf(engine, await findRun(engine, id))),
    prune: (options = {}) => prune(engine, options),
    erase: async (options) => (await import("./erasure/erase.ts")).erase(engine, options),
    usage: async (query = {}) => (await import("./usage/report.ts")).reportUsage(engine, query),
    threads: threadsOf(engine),
    media: mediaOf(engine),
    budgets: budgetsOf(engine),
    async embeddings(model, options = {}) {
      const { graph, env } = checked("embeddings()", options, ["graph", "env"]);
      const { extensions } = engine;
      const { plan, dir = "." } = graph === undefined ? {} : await engine.programs.load(graph);
      const resolve = (path: string): string => extensions.platform.resolve(dir, path);
      const environment = engine.environments.create([], env);
      const services = { extensions, environment, resolve };
      return openEmbeddings(services, model, plan?.models ?? {}, new AbortController().signal);
    },
    engine,
    close: () => closeEngine(engine),
  };
}
