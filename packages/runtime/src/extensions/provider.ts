import { GraphError } from "@graph/spec/errors";
import type { Json, JsonObject, JsonSchema } from "@graph/spec/json";
import type { ChatQuirks, ModelFacts } from "@graph/spec/plan";

/** The run that work is done for. */
export interface RunNames {
  readonly id: string;
  readonly namespace: string;
}

export interface ProviderCall {
  signal: AbortSignal;
  /** Absent outside a run. The built-in providers send it to no vendor. */
  run?: RunNames;
}

/** A source of model answers. It sends each request once: the runtime owns retries. */
export interface Provider {
  readonly apiVersion: 1;
  /** What a graph writes before the slash in `provider/model`. */
  readonly name: string;
  /** The variable that it reads its key from. A run that was given that variable sends its own as `apiKey`. */
  readonly keyVariable?: string;
  /** Other usual names of that variable, in the order that they are tried. */
  readonly otherKeyVariables?: readonly string[];
  /** Where it sends requests that have no `baseUrl`, if a setting says. Evaluations cache each address's replies apart. */
  address?(): string | undefined;
  /** Ends with exactly one `finish`. A stream that ends without one counts as cut off. */
  stream(request: ModelRequest, options: ProviderCall): AsyncIterable<ModelChunk>;
  /**
   * Whether the model refuses its `opaque` blocks once anything before them has changed. Default: it does, and they are
   * then left out.
   */
  bindsOpaque?(connection: Connection): boolean;
  embed?(request: EmbedRequest, options: ProviderCall): Promise<EmbedResult>;
  transcribe?(request: TranscribeRequest, options: ProviderCall): Promise<TranscribeResult>;
  generate?(request: GenerateRequest, options: ProviderCall): Promise<GenerateResult>;
}

/** A provider that only transcribes or generates. */
export type MediaProvider = Omit<Provider, "stream"> &
  (Required<Pick<Provider, "transcribe">> | Required<Pick<Provider, "generate">>);

/** The default export of a package that a graph's `models` name with `plugin`. Each run calls it once, on first use. */
// biome-ignore lint/suspicious/noExplicitAny: each plugin checks its own settings
export type ProviderPlugin<Config = any, Made extends Provider | MediaProvider = Provider> = (
  config: Config,
  context: ProviderPluginContext,
) => Made | Promise<Made>;

export interface ProviderPluginContext {
  /** The folder of the graph file that has the entry. */
  readonly dir: string;
  /** The process's environment, with the run's own `env` over it. */
  readonly env: Readonly<Record<string, string | undefined>>;
}

/** What a graph's `models` entry says about reaching the model. It is never recorded. */
export interface Connection {
  model: string;
  /** Send it `apiKey` and no other credential: none from the environment, and none from the provider's settings. */
  baseUrl?: string;
  /** The `base_url` as written, if it has a `${NAME}`. Name this in errors, since the value may be a secret. */
  baseUrlTemplate?: string;
  /** Empty if the entry has a `base_url` and names no key. */
  apiKey?: string;
  /** Vendor settings, to be sent as they are. */
  options?: JsonObject;
  /** Absent if nothing is known of the model. */
  facts?: ModelFacts;
  /** What the entry says of its server. These win over the provider's own. */
  quirks?: Partial<ChatQuirks>;
}

export interface ModelRequest extends Connection {
  system?: string;
  messages: readonly Message[];
  /** The tools that the model may call now. Names fit `[A-Za-z0-9_-]{1,64}`. */
  tools: readonly ToolDefinition[];
  /** Tools that earlier turns had and this one may not call, for vendors that need them declared still. */
  disabledTools?: readonly ToolDefinition[];
  /** The final answer must be JSON that fits this schema, whose root is an object. The runtime checks it. */
  output?: JsonSchema;
  maxTokens: number;
  temperature?: number;
  effort?: string;
  /** On or off, or a budget in tokens. Absent: the model's own default. */
  thinking?: boolean | number;
  /**
   * This request is likely to be the start of another soon, so it is worth a place in the vendor's prompt cache.
   * With `system`, only its tools, system prompt and examples are.
   */
  cache?: true | "system";
  /**
   * How many worked examples `messages` begins with, if they are the same for every prompt. Each is a user's message
   * and an answer.
   */
  examples?: number;
  /** For `openrouter` in a run with a cap: the dearest route that it may choose, in USD per million tokens. */
  maxPrice?: { input: number; output: number };
}

export interface ToolDefinition {
  name: string;
  description: string;
  input: JsonSchema;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface UserMessage {
  role: "user";
  content: string;
  attachments?: readonly Attachment[];
  /** Instructions that keep their place in the conversation. Send them in the system role if the vendor allows that there. */
  isSystem?: true;
}

export interface AssistantMessage {
  role: "assistant";
  content: string;
  toolCalls?: readonly ToolCall[];
  /**
   * The whole reply in the order it was yielded, text and tool calls included, with adjacent text joined.
   * Present only if it held `opaque` blocks, this same model wrote it, and all before it is unchanged (see `bindsOpaque`).
   */
  parts?: readonly ReplyPart[];
}

/** Every tool call is followed by its result, in the order of the calls. */
export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  content: string;
  isError?: boolean;
  /** If the model cannot take one, say so in its place: the graph has no say in what a tool sends. */
  attachments?: readonly Attachment[];
}

/**
 * An image, a PDF or audio: base64 `data`, or a `url` for the vendor to fetch.
 * A URL that does not tell its type has `image/*`, and may turn out to be a PDF.
 */
export type Attachment = { mediaType: string; name?: string } & ({ data: string } | { url: string });

export interface ToolCall {
  id: string;
  name: string;
  /**
   * An object; or the model's raw text if that was not JSON, which the runtime reports back to it.
   * A provider may yield the raw text of any call. Only then can a whole number above 2^53 be known to be exact.
   */
  args: Json;
}

export type ReplyPart =
  | { type: "text"; text: string }
  | ({ type: "tool_call" } & ToolCall)
  /** A vendor's own block, stored and sent back unchanged. */
  | { type: "opaque"; data: Json };

export type ModelChunk =
  | ReplyPart
  /** Shown live and not stored. To get reasoning back on the next turn, yield it as `opaque` too. */
  | { type: "reasoning"; text: string }
  /** The reply's text so far has turned out to be reasoning, and is no part of the answer. */
  | { type: "retract" }
  /** Without `usage`, the call's whole reservation stays spent. `mayBeCut` is for a server that gave neither that nor a reason. */
  | { type: "finish"; reason: FinishReason; usage?: TokenUsage; detail?: string; mayBeCut?: true };

/**
 * `length`, `refusal` and `error` fail the call, with `detail` in the message.
 * `pause` asks to be sent the conversation again, ending in this reply, so that it can go on.
 */
export type FinishReason = "stop" | "tool_calls" | "length" | "refusal" | "pause" | "error";

export interface TokenUsage {
  /** All of them, cached ones included. */
  inputTokens: number;
  /** The part of `inputTokens` that was read from a cache. */
  cachedTokens?: number;
  /** The part of `inputTokens` that was written to a cache. */
  cacheWriteTokens?: number;
  /** The part of `cacheWriteTokens` that is kept for an hour, at a higher price. */
  longCacheWriteTokens?: number;
  /** Reasoning included. */
  outputTokens: number;
  /** How often the model used tools that the vendor runs, and may charge for. */
  toolUses?: number;
  /** The vendor's name for the tariff that served the call, such as `priority`. Absent for the standard one. */
  serviceTier?: string;
  /** The USD that the vendor says it billed. It counts on `openrouter`, where tokens do not tell. */
  cost?: number;
  /** Of a call that transcribes or generates. The runtime sets it, and the counts above are then 0. */
  media?: MediaUsage;
}

/** What a call that transcribes or generates is billed by. The runtime measures what it can of those left out. */
export interface MediaUsage {
  /** Of the recording that was sent, or of the speech or video that was made. */
  seconds?: number;
  characters?: number;
  images?: number;
  /** All of them, `audioTokens` included. */
  inputTokens?: number;
  audioTokens?: number;
  outputTokens?: number;
}

export interface MediaBytes {
  bytes: Uint8Array;
  mediaType: string;
}

export interface TranscribeRequest extends Connection {
  audio: MediaBytes;
  /** The language that is spoken, such as `en`. */
  language?: string;
  /** Words to expect, or the text that came before. */
  prompt?: string;
}

export interface TranscribeResult {
  text: string;
  usage?: MediaUsage;
}

export interface GenerateRequest extends Connection {
  make: "speech" | "image" | "video";
  /** The words to speak, or what to show. */
  prompt: string;
  voice?: string;
  /** How to speak. */
  instructions?: string;
  /** The kind of file that is wanted, such as `wav` or `png`. */
  format?: string;
  /** In pixels, such as `1024x1024`. */
  size?: string;
  quality?: string;
  /** The length of a video. */
  seconds?: number;
  /** A `job` that this request gave earlier. Look at how it stands, and start no other. */
  job?: string;
}

/**
 * One file, or the id of a `job` that is still making it. A job is paid for as it starts, and the runtime asks again,
 * also after a crash. If it can never give a file, throw an error with the code `generation-failed`.
 */
export type GenerateResult = (MediaBytes | { job: string }) & { usage?: MediaUsage };

export interface EmbedRequest extends Connection {
  texts: readonly string[];
}

export interface EmbedResult {
  /** One per text, in order. */
  vectors: number[][];
  inputTokens?: number;
}

/** One model's embeddings. Requests wait their turn and are sent again as those of a node are. */
export interface Embeddings {
  /** `provider/model`, whichever alias named it. Vectors of different models cannot be compared. */
  readonly model: string;
  embed(texts: readonly string[], options?: { signal?: AbortSignal }): Promise<EmbedResult>;
}

export interface ProviderErrorOptions {
  /** The request was turned away (a rate limit, an overload, no connection), so it may be sent again. */
  retryable?: boolean;
  retryAfterMs?: number;
  /**
   * The request was refused or never sent, so it cost nothing. Default: the same as `retryable`.
   * If false, its reservation stays spent, and it is sent again only by the node's `retry`.
   */
  unbilled?: boolean;
}

/** A convenience: the runtime reads the same properties from any error that a provider throws. */
export class ProviderError extends GraphError {
  override readonly name: string = "ProviderError";
  readonly retryable: boolean;
  readonly retryAfterMs: number | undefined;
  readonly unbilled: boolean;

  constructor(code: string, message: string, options: ProviderErrorOptions = {}) {
    super(code, message);
    this.retryable = options.retryable ?? false;
    this.retryAfterMs = options.retryAfterMs;
    this.unbilled = options.unbilled ?? this.retryable;
  }
}
