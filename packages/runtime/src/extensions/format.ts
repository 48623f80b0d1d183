import type { Format as FileFormat } from "@graph/spec";
import type { Json, JsonObject, JsonSchema, Plan } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import type { MockScript } from "../mock/script.ts";
import type { RunResult } from "../result.ts";
import type { Context, Value } from "./handler.ts";
import type { Message, ToolCall } from "./provider.ts";

/** A kind of graph file, with what its plans need at run time. Its plans carry its `name` as their `format`. */
export interface Format<Checked = unknown> extends FileFormat<Checked> {
  /** By the name that a code node has in `builtIn.handler`. They run under a mock and in a dry run too. */
  handlers?: Readonly<Record<string, FormatHandler>>;
  /** Rewrites what a caller gave as the plan's input, before that is checked. */
  input?(given: Json | undefined, plan: Plan): Json | Promise<Json>;
  /** What to do about a module of the user's that does not exist. */
  readonly missingCode?: string;
  /** Rewrites one of the format's mock scripts as one of ours. A dry run passes an empty one. */
  mock?(script: JsonObject, plan: Plan): MockScript;
  /** What `--json` prints and `--trace` writes, in place of the result. It may be a promise. */
  report?(
    run: { plan: Plan; result: RunResult; events: readonly JournalEvent[]; hasTraceFile?: boolean },
    kind: "json" | "trace",
  ): unknown;
}

/** `config` is the node's `builtIn.config`, frozen and not rendered. */
export type FormatHandler<Config = Value> = (config: Config, context: FormatContext) => unknown;

export interface FormatContext extends Context {
  /** Takes these of the node's choices, besides its `next`. Without a call, it takes none. */
  route(choices: readonly string[]): void;
  /** Under the lockstep schedule, also sends to this node, with or without an edge. Call it after `route`. */
  jump(node: string): void;
  readonly isDryRun: boolean;
  /** The state as the node's updates so far would leave it. */
  updatedState(): Context["state"];
  /** A function in the node's `builtIn.code`. A handler must not ask for one in a dry run. */
  code(name: string): Promise<(...args: Value[]) => unknown>;
  /** Takes the node's next mock answer, if the script has one, for other work than a model call. */
  scripted(): Promise<{ value: Value } | undefined>;
  /** Passes the visit over: it is not counted, its result is null and its `set` is left out. Its writes and route hold. */
  skip(reason: string): void;
  /**
   * Adds amounts to accounts that the whole run shares, once per visit however often it is retried or resumed.
   * No failure gives them back. `decide` reads the accounts as they stand, and throws to refuse.
   */
  charge(decide: (spent: (account: string) => number) => Record<string, number>): Promise<void>;
  /** `model`, with a say in each part of the conversation. It is journalled in the same way. */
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
  /** Default: all of the node's. */
  tools?: readonly string[];
  /** False: the model's tool calls come back, and are not made. */
  runsTools?: boolean;
  /** Its own allowance, the last turn of which has no tools. Default: what is left of the node's. */
  turns?: number;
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
}
