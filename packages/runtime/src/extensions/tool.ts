import type { JsonObject, JsonSchema } from "@graph/spec/json";
import type { Media } from "@graph/spec/plan";
import type { ToolProgress } from "../events.ts";
import type { ToolContext } from "./handler.ts";
import type { Attachment, Embeddings, RunNames } from "./provider.ts";
import type { StandardSchema } from "./standard-schema.ts";
import type { Awaitable } from "./store.ts";

export type { StandardSchema };

export interface ToolCallContext extends ToolContext {
  /**
   * Ids of the work that the call is part of, which stay the same through retries and resumes. `run` also tells apart
   * two runs that were given one id. `item` is the nearest item of a map, through child graphs too.
   */
  readonly partOf: { readonly run: string; readonly item: string | null; readonly visit: string };
  /** Writes to the fields in the tool's `writes`, through their reducers, when the node that called it finishes. */
  update(patch: Record<string, unknown>): void;
  /** Sends listeners a `tool_progress` event, which is not stored. */
  progress(update: ToolProgress): void;
  /** A model that made the call gets this in place of the result. A `tool` node or a handler gets the result. */
  show(text: string, attachments?: readonly (Attachment | Media)[]): void;
}

// biome-ignore lint/suspicious/noExplicitAny: arguments are checked against `input` at run time
export interface Tool<Args = any> {
  name: string;
  description: string;
  input: JsonSchema | StandardSchema<Args>;
  /** What it throws goes back to the model as the call's result. */
  run(args: Args, context: ToolCallContext): unknown;
}

/** What the AI SDK's `tool()` and `dynamicTool()` give. It has no name, and takes the one that it is given under. */
export interface AiSdkTool {
  inputSchema: object;
  execute?: ((input: never, options: never) => unknown) | undefined;
}

/** A list of tools that have names, or tools by name, as in the AI SDK's `ToolSet`. */
export type Tools =
  | readonly (Tool | (AiSdkTool & { name: string }))[]
  | Readonly<Record<string, Omit<Tool, "name"> | AiSdkTool>>;

/** Opens one kind of `tools:` entry. Each run opens its own on first use, and closes it when it ends or pauses. */
export interface ToolSource {
  readonly apiVersion: 1;
  /** The key that it serves, such as `mcp`. */
  readonly kind: string;
  /** `entry` has the source's own keys as the graph writes them, with `${NAME}` filled in. */
  open(entry: JsonObject, context: ToolPluginContext): Awaitable<OpenTools>;
}

export interface OpenTools {
  tools: readonly Tool[];
  /**
   * For a source that relays another's tools, where a fault in one must not cost the rest: by name, what is wrong. The
   * alias leaves these out, with a warning, and also any that the runtime finds faulty. One that is still in `tools`
   * can be used by its name.
   */
  faults?: ReadonlyMap<string, string>;
  close?(): Awaitable<void>;
}

export interface ToolPluginContext {
  /** The entry's key under `tools`. A tool of this name is called `alias`, and any other `alias.tool`. */
  readonly alias: string;
  /** The name of the graph that has the entry. Absent outside a run. */
  readonly graph?: string;
  /** Absent outside a run. */
  readonly run?: RunNames;
  /** The file that the run was started from, if any. */
  readonly runFile?: string;
  /** The folder of the graph file that has the entry. */
  readonly dir: string;
  /** Aborts when the run ends or pauses, just before `close`. */
  readonly signal: AbortSignal;
  /** `model` is an alias in the graph's `models`, or `provider/model`. */
  embeddings(model: string): Promise<Embeddings>;
}

/** The default export of a package that a graph names with `plugin`. `config` is as the graph writes it, unchecked. */
// biome-ignore lint/suspicious/noExplicitAny: each plugin checks its own settings
export type ToolPlugin<Config = any> = (
  config: Config,
  context: ToolPluginContext,
) => Awaitable<OpenTools & { readonly apiVersion: 1 }>;
