import type { Format as FileFormat } from "@graph/spec";
import type { Json, JsonObject, JsonSchema } from "@graph/spec/json";
import type { GraphPlan, MockScript, ModelSettings, Plan } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import type { RunResult } from "../result.ts";
import type { ScheduleModule } from "../scheduler/schedule.ts";
import type { Context, Value } from "./handler.ts";
import type { Message, ToolCall } from "./provider.ts";

/** A kind of graph file, with what its plans need at run time. Its plans carry its `name` as their `format`. */
export interface Format<Checked = unknown> extends FileFormat<Checked> {
  /** By the name that a node has in `builtIn.handler`. They run under a mock and in a dry run too. */
  handlers?: Readonly<Record<string, FormatHandler>>;
  /** What its plans name in `schedule`, if they do. */
  schedule?: ScheduleModule;
  /** Rewrites what a caller gave as the plan's input, before that is checked. */
  input?(given: Json | undefined, plan: Plan): Json | Promise<Json>;
  /** Rewrites the state that a resume sets, before that is checked. */
  patch?(given: JsonObject, plan: Plan): Promise<JsonObject>;
  /** Throws if a run with these `vars` could never work. It replaces the rule that the graph must declare each. */
  checkVars?(vars: JsonObject): void;
  /** The document or loaded graph that it ships under this name, if any. `load` asks when it has found no file. */
  bundled?(name: string): Promise<object | undefined>;
  /** What to do about a module of the user's that does not exist. */
  readonly missingCode?: string;
  /** Rewrites one of the format's mock scripts as one of ours. A dry run passes an empty one. */
  mock?(script: JsonObject, plan: Plan): MockScript;
  /** Reads a JSON mock file, where `JSON.parse` would lose something that the format can tell apart. Undefined if it cannot. */
  parseMock?(text: string): JsonObject | undefined;
  /** An environment variable that lists more folders to find a graph's name in. */
  pathVariable?: string;
  /** Keeps what outlasts a run in a place of its own, and not in the store. */
  memory?: FormatMemory;
}

/** The part of a format that runs its plans. */
export type FormatRuntime = Pick<
  Format,
  "name" | "handlers" | "schedule" | "input" | "patch" | "checkVars" | "missingCode" | "mock" | "memory"
>;

export interface FormatMemory {
  /** The keys of `state` that the plan reads or writes, which a test may give and check. */
  keys(plan: Plan): string[];
  /** A new run's `memory`, which its journal keeps. `namespace` is as the caller gave it. */
  recall(run: { plan: Plan; namespace: string | undefined }): Promise<{ state: JsonObject } | undefined>;
  /** For a test: the same memory, which reads and replaces `holder.state` and touches nothing else. */
  heldIn(holder: { state: JsonObject }): FormatMemory;
  /** Called each time that a run with such a `memory` ends, however it did. A rejection is only a warning. */
  keep(run: { plan: Plan; result: RunResult; events: readonly JournalEvent[] }): Promise<void>;
}

/** `config` is the node's `builtIn.config`, frozen and not rendered. */
export type FormatHandler<Config = Value> = (config: Config, context: FormatContext) => unknown;

/** What a built-in handler is given. Its `vars` has all that the caller set, declared or not. */
export interface FormatContext extends Context {
  /** Takes these choices, of the node or of the schedule, besides the node's `next`. Without a call, it takes none. */
  route(choices: readonly string[]): void;
  /** The graph that the node is in. */
  readonly graph: GraphPlan;
  readonly isDryRun: boolean;
  /** The state as the node's updates so far would leave it. */
  updatedState(): Context["state"];
  /** A function in the node's `builtIn.code`. A handler must not ask for one in a dry run. */
  code(name: string): Promise<(...args: Value[]) => unknown>;
  /** Takes the node's next mock answer, if the script has one, for other work than a model call. */
  scripted(): Promise<{ value: Value } | undefined>;
  /** Skips the visit: it is not counted, its result is null and its `set` is left out. Its writes and route hold. */
  skip(reason: string): void;
  /**
   * Records a charge that the whole run sees, once per visit however often it is retried or resumed. No failure takes
   * it back. `decide` gets all earlier charges, with none made in between, and throws to refuse.
   */
  charge(decide: (earlier: readonly JsonObject[]) => JsonObject): Promise<void>;
  /** This visit's messages, one for each edge that had one. `received` has only one for each sender. */
  readonly inbox: readonly { from: string; choice?: string; value: Value }[];
  /** What was said in the last visits of a node that acts as `resident`. Default: in all of them. */
  earlier(visits?: number): Message[];
  /** `model`, with a say in each part of the conversation. It is journalled in the same way. Text that is cut off comes back, with a warning. */
  converse(exchange: Exchange): Promise<Exchanged>;
}

export interface Exchange {
  /** Empty if `history` ends with the question. */
  prompt: string;
  system?: string;
  history?: readonly Message[];
  /** `provider/model`, and a temperature, in place of the node's. The run's own `model` still wins. */
  model?: string;
  temperature?: number;
  output?: JsonSchema;
  /** False: `output` is only asked for, and the text comes back whatever it is. */
  checks?: boolean;
  /** False: an answer that the token limit cuts off is a failure, and not a warning. */
  keepsCutText?: boolean;
  /** Its provider makes each request fit the model, so no result is cut and no turn gives way. */
  isFittedElsewhere?: boolean;
  /** Default: all of the node's. */
  tools?: readonly string[];
  /** False: the model's tool calls come back, and are not made. */
  runsTools?: boolean;
  /** Its own allowance, the last turn of which has no tools. Default: what is left of the node's. */
  turns?: number;
  /** Settings for the models of one provider, where the node does not say. */
  defaultsFor?(provider: string, model: string): Partial<ModelSettings> | undefined;
  /** By turn, from 1: what to tell the model after the results of that turn's tool calls. */
  reminders?: Readonly<Record<number, string>>;
}

export interface Exchanged {
  /** The text, or the checked object. */
  value: Value;
  text: string;
  toolCalls: ToolCall[];
  /** What it added to `history`, from the prompt on. */
  messages: Message[];
  /** Present if a mock script answered. `tag` is the answer's `$tag`, which the format's `mock` may set. */
  scripted?: { tag?: Value };
}
