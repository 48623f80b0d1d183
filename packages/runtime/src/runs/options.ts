import type { MockScript, RunLimits } from "@graph/spec/plan";
import type { DefinedGraph } from "../define/defined.ts";
import type { GivenFile, Listener } from "../events.ts";
import type { Executor } from "../extensions/executor.ts";
import type { FormatHandler } from "../extensions/format.ts";
import type { Handler, Value } from "../extensions/handler.ts";
import type { MediaProvider, Provider } from "../extensions/provider.ts";
import type { Awaitable, Store } from "../extensions/store.ts";
import type { ToolSource, Tools } from "../extensions/tool.ts";
import type { Graph, GraphSource, LoadOptions } from "../load.ts";
import type { Variables } from "../secrets/environment.ts";
import type { RunTypes } from "../typed.ts";

export interface RuntimeOptions extends LoadOptions {
  providers?: readonly (Provider | MediaProvider)[];
  tools?: Tools;
  toolSources?: readonly ToolSource[];
  /** By the id of the code node. */
  handlers?: Readonly<Record<string, Handler>>;
  /** For a program that writes plans itself: the handlers that their nodes name in `builtIn`. */
  builtIns?: Readonly<Record<string, FormatHandler>>;
  /** Defined or compiled graphs. A run that another runtime began gets its code from the one of its name. */
  graphs?: readonly (Graph | DefinedGraph)[];
  /** Default: a store in memory. */
  store?: Store;
  /** Holds the runs in place of this process, which starts and follows them. It must share the store. */
  executor?: Executor;
  /** They hear every run of this runtime. */
  listeners?: readonly Listener[];
  /**
   * No model is called: the script answers, or else a placeholder. Unscripted code, commands and tools still run.
   * A run keeps its script, for resumes and forks on a runtime that has none. Real runs are left alone.
   */
  mock?: MockScript;
  /** As `mock`, and no code, command or tool runs either. It leaves threads and memory alone, and stays dry when resumed. */
  dryRun?: boolean;
  /** Gives a run's own variables each time that it starts or goes on here, as `env` does for one call. */
  envFor?(run: RunIdentity): Awaitable<Variables | undefined>;
  /** A delay with more than this left pauses the run, which then has a `wakeAt`. Default 60. */
  maxSleepSeconds?: number;
}

export interface RunIdentity {
  id: string;
  graph: string;
  namespace: string;
  thread: string | undefined;
}

/** For as long as one call holds the run. */
export interface DriveOptions {
  /** Read before the process's own environment. Only their names are stored, and the run cannot go on without them. */
  env?: Variables;
  /** Cancels the run. */
  signal?: AbortSignal;
  onEvent?: Listener;
}

export interface RunOptions extends DriveOptions {
  /** Default: a random one. */
  id?: string;
  thread?: string;
  /** If another run has the thread: reject with `thread-busy` (the default), wait for it to end, or cancel it. */
  onBusy?: "reject" | "queue" | "interrupt";
  /** The id of the user's message on the thread, such as one that a client chose. */
  messageId?: string;
  /** Keeps memory and threads apart, such as for each tenant. Default `default`. */
  namespace?: string;
  /** Images and files that come with the input. Each agent or gate whose prompt has the input's text gets them. */
  files?: readonly GivenFile[];
  vars?: Readonly<Record<string, unknown>>;
  /** `provider/model` or an alias, in place of every node's model and fallbacks. */
  model?: string;
  /** For this run alone, in place of the runtime's. */
  mock?: MockScript;
  dryRun?: boolean;
  /** They lower the graph's own for this run, and never raise them. */
  limits?: RunLimits;
  /** The input is from somebody who may not read files, so a placeholder in `attach` cannot choose a file's folder. */
  untrusted?: boolean;
  /** If a run with this `id` was asked for in the same way, gives that run as it is, in place of `run-exists`. */
  idempotent?: boolean;
}

export interface ResumeOptions<Output = Value, Types extends RunTypes = RunTypes> extends DriveOptions {
  /** The defined or compiled graph, for its code and its types. The run keeps the plan that it began with. */
  graph?: Graph<Value, Output, Types> | DefinedGraph<Value, Output, Types>;
  /** By the id of the wait. With neither this nor `answer`, every `pause` is released. */
  answers?: Readonly<Record<string, NoInfer<Types>["answer"]>>;
  /** For the only wait. Refused if there are several. */
  answer?: NoInfer<Types>["answer"];
  /** Writes to state fields, through their reducers. */
  set?: NoInfer<Types>["update"];
  /** They lower the run's for the rest of it, and never raise them. What it has spent counts. */
  limits?: RunLimits;
}

export interface SendOptions extends Pick<DriveOptions, "env"> {
  /** Of the signals with this name and key, the run gets only the first. */
  key?: string;
}

export interface Sent {
  /** The run had this key already, so nothing was added. */
  isRepeat: boolean;
}

export interface ForkOptions extends DriveOptions {
  /** The node to run again, with all that follows from it. */
  from: string;
  /** Default: the plan that the run has. */
  graph?: GraphSource;
  id?: string;
  /** Each takes the place of the one that the original was given. */
  limits?: RunLimits;
}

const DRIVE = ["env", "signal", "onEvent"] satisfies (keyof DriveOptions)[];

/** The names that each call takes. */
export const OPTIONS: Record<"runtime" | "drive" | "run" | "resume" | "fork", readonly string[]> = {
  runtime: [
    "formats",
    "read",
    "searchPaths",
    "providers",
    "tools",
    "toolSources",
    "handlers",
    "builtIns",
    "graphs",
    "store",
    "executor",
    "listeners",
    "mock",
    "dryRun",
    "envFor",
    "maxSleepSeconds",
  ] satisfies (keyof RuntimeOptions)[],
  drive: DRIVE,
  run: [
    ...DRIVE,
    "id",
    "thread",
    "onBusy",
    "messageId",
    "namespace",
    "files",
    "vars",
    "model",
    "mock",
    "dryRun",
    "limits",
    "untrusted",
    "idempotent",
  ] satisfies (keyof RunOptions)[],
  resume: [...DRIVE, "graph", "answers", "answer", "set", "limits"] satisfies (keyof ResumeOptions)[],
  fork: [...DRIVE, "from", "graph", "id", "limits"] satisfies (keyof ForkOptions)[],
};
