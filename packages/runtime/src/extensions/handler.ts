import type { JsonObject } from "@graph/spec/json";
import type { RunMedia } from "../media/types.ts";
import type { StandardSchema } from "./standard-schema.ts";

/** The shape of a run's values is in the graph file, which TypeScript cannot see. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Value = any;
type Values = Readonly<Record<string, Value>>;

/** The names that expressions have. All values are read-only. */
export interface ToolContext {
  readonly input: Values;
  readonly vars: Values;
  readonly state: Values;
  readonly memory: Values;
  readonly results: Values;
  readonly received: Values;
  readonly previous: Value;
  readonly visit: number;
  /** Null outside a map. */
  readonly item: Value;
  readonly index: number | null;
  readonly run: Values;
  /** The run's working folder. A process that resumes the run may have another, so start relative paths from this. */
  readonly cwd: string;
  /** Aborts on a cancel, a timeout, or a failure elsewhere. */
  readonly signal: AbortSignal;
  /** The same each time that this work is repeated, and never that of other work: use it as an idempotency key. */
  readonly key: string;
  /** Reads and stores the bytes of `media` values. */
  readonly media: RunMedia;
}

export interface Context extends ToolContext {
  /** By node, why its latest visit failed: `{ code, message, node }`, or for a map a list of those. */
  readonly errors: Values;
  /** Writes to the fields in the node's `writes`, through their reducers, when the node finishes. */
  update(patch: Record<string, unknown>): void;
  /** Runs `work` and journals its result, so that a retry or a resume does not run it again. */
  step<T>(name: string, work: () => T | Promise<T>): Promise<T>;
  /** Gives the text, or with `output` the checked object. The node's tools are on offer. */
  model<Output>(request: Asking & { output: StandardSchema<Output> }): Promise<Output>;
  model(request: string | readonly ModelMessage[] | ModelQuestion): Promise<Value>;
  tool(name: string, args?: Record<string, unknown>): Promise<Value>;
}

/** As in a state field with `reduce: messages`: `content` is text, or parts as OpenAI, Anthropic or the AI SDK write them. */
export type ModelMessage =
  | { readonly role: string; readonly content?: unknown; readonly [key: string]: unknown }
  | { readonly role: string; readonly content?: unknown };

/** A `prompt` follows the `messages`. */
type Asking = { system?: string } & (
  | { prompt: string; messages?: readonly ModelMessage[] }
  | { prompt?: string; messages: readonly ModelMessage[] }
);

export type ModelQuestion = Asking & {
  /** Fields as a graph writes them, or a JSON Schema or a Standard Schema of an object. */
  output?: JsonObject | StandardSchema;
};

/** `args` is the node's rendered `with`. The result must be JSON. */
export type Handler<Args = Value, Result = unknown> = (
  args: Args,
  context: Context,
) => Result | Promise<Result>;
