import type { Format as FileFormat } from "@graph/spec";
import type { JsonObject, JsonSchema, Plan } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import type { MockScript } from "../mock/script.ts";
import type { RunResult } from "../result.ts";
import type { Context, Value } from "./handler.ts";
import type { Message, ToolCall } from "./provider.ts";

/** A kind of graph file, with what its plans need at run time. Its plans carry its `name` as their `format`. */
export interface Format<Checked = unknown> extends FileFormat<Checked> {
  /** By the name that a code node has in `builtIn.handler`. They run under a mock and in a dry run too. */
  handlers?: Readonly<Record<string, FormatHandler>>;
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
