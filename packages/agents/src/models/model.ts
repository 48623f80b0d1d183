import { allProviders, openaiCompatible } from "@graph/providers";
import { processProvider } from "@graph/providers/process";
import {
  type GenerateRequest,
  type GenerateResult,
  type Message,
  type ModelChunk,
  type ModelRequest,
  type Provider,
  type ProviderCall,
  runCommand,
  type TranscribeRequest,
  type TranscribeResult,
} from "@graph/runtime";
import { errorInfo, GraphError, messageOf } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import { factsOf } from "@graph/spec/plan";
import type { Agent } from "../config/agent.ts";
import type { ProviderSettings } from "../config/provider.ts";
import { costOfAll, fit, type Marked, mostTokens } from "../context/fit.ts";
import { leftOut } from "../context/media.ts";
import { withSystem } from "../context/request.ts";
import { unlessAborted } from "../unless-aborted.ts";
import type { Server, Servers } from "./servers.ts";

const DEFAULT_CONTEXT = 32_768;
const DEFAULT_ANSWER_TOKENS = 4096;
/** Any model has room for a request this small, so its provider need not be asked for its context length. */
const SMALL_TOKENS = 2048;
const INFO_MS = 30_000;
const TOO_LONG = /context (length|window|size)|too (long|many tokens)|out of memory|\bOOM\b/i;

interface Info {
  max_seq_len?: number | null;
  supports_modalities?: string[];
}

/** An agent's provider. It sends only what fits, and sends less if the model has less room than was thought. */
export class Model implements Provider {
  readonly apiVersion = 1;
  readonly name = "agent";
  readonly #agent: Agent;
  readonly #settings: ProviderSettings;
  readonly #provider: Provider;
  /** What every request says of where it goes. */
  readonly #connection: Pick<ModelRequest, "model" | "quirks" | "baseUrl" | "apiKey" | "facts">;
  readonly #server: (() => Server) | undefined;
  readonly #log: (line: string) => void;
  readonly #dir: string;
  /** A request that is refused is then not sent again without its media. */
  readonly #needsMedia: boolean;
  #context: number | undefined;
  #info: Promise<Info> | undefined;

  constructor(
    agent: Agent,
    settings: ProviderSettings,
    servers: Servers,
    dir: string,
    log: (line: string) => void,
    { needsMedia = false }: { needsMedia?: boolean } = {},
  ) {
    this.#needsMedia = needsMedia;
    this.#agent = agent;
    this.#settings = settings;
    this.#log = log;
    this.#dir = dir;
    this.#context = settings.context;
    this.#connection = { model: settings.model, quirks: settings.quirks };
    if (settings.type === "plugin") this.#provider = processProvider({ command: settings.command }, { dir });
    else if (settings.type === "vendor") {
      const { vendor, model, baseUrl, apiKey } = settings;
      const facts = factsOf({ provider: vendor, model });
      this.#provider = allProviders().find(({ name }) => name === vendor) as Provider;
      this.#connection = { ...this.#connection, baseUrl, apiKey, facts };
      // A hosted model bills for all that it is sent, so only max_seq_len opens more of its context.
      this.#context ??= Math.min(facts.context ?? DEFAULT_CONTEXT, DEFAULT_CONTEXT);
    } else {
      this.#server = () => servers.get(settings);
      this.#provider = openaiCompatible({
        name: "The server",
        baseUrl: settings.baseUrl,
        apiKey: settings.apiKey,
      });
    }
  }

  get context(): number {
    return this.#context ?? DEFAULT_CONTEXT;
  }

  /** How many tokens the answer may take, and how many that leaves for the request. */
  space(wanted: number | undefined): { answer: number; room: number } {
    const { context } = this;
    const answer = Math.floor(Math.min(wanted ?? Math.min(DEFAULT_ANSWER_TOKENS, context / 4), context / 2));
    return { answer, room: context - answer };
  }

  /** Waits until the model is up and, if a request of about `tokens` needs that, its context length is known. */
  async ready(tokens: number, signal: AbortSignal): Promise<void> {
    const stated = this.#server
      ? this.#server().ready(this.#settings.model)
      : tokens > SMALL_TOKENS && this.#context === undefined && this.#ask().then((info) => info.max_seq_len);
    const length = await unlessAborted<unknown>(stated, signal);
    if (typeof length === "number" && length > 0) this.#context = Math.min(this.#context ?? length, length);
  }

  async embedding(text: string, signal: AbortSignal): Promise<number[] | undefined> {
    // A vendor's chat model makes no embeddings.
    if (this.#settings.type === "vendor") return undefined;
    return (await this.#provider.embed?.({ ...this.#connection, texts: [text] }, { signal }))?.vectors[0];
  }

  transcribe(request: TranscribeRequest, call: ProviderCall): Promise<TranscribeResult> {
    return this.#send(call, () => this.#provider.transcribe?.({ ...request, ...this.#connection }, call));
  }

  generate(request: GenerateRequest, call: ProviderCall): Promise<GenerateResult> {
    return this.#send(call, () => this.#provider.generate?.({ ...request, ...this.#connection }, call));
  }

  async #send<T>({ signal }: ProviderCall, send: () => Promise<T> | undefined): Promise<T> {
    await this.ready(0, signal);
    try {
      const sent = send();
      if (sent) return await sent;
      throw new GraphError("invalid-provider", "Its provider can only chat.");
    } catch (error) {
      if (Object(error).code === "connection-failed") this.#server?.().recheckHealth();
      throw passedOn(error);
    }
  }

  async *stream(given: ModelRequest, { signal }: { signal: AbortSignal }): AsyncGenerator<ModelChunk> {
    await this.ready(0, signal);
    let messages: readonly Marked[] = given.messages;
    if (
      this.#settings.type === "plugin" &&
      messages.some(hasAudio) &&
      !(await this.#ask()).supports_modalities?.some((kind) => /audio/i.test(kind))
    )
      messages = withoutMedia(messages, "audio/");
    const fixed = mostTokens(JSON.stringify([given.system, given.tools, given.disabledTools, given.output]));
    const before = this.#context;
    for (let hasBegun = false; ; ) {
      const { answer, room } = this.space(given.options?.max_len === null ? undefined : given.maxTokens);
      let size = 0;
      try {
        const fitted = fit(messages, room - fixed);
        size = costOfAll(fitted) + fixed + answer;
        for await (const chunk of this.#provider.stream(this.#request(given, fitted, answer), { signal })) {
          hasBegun = true;
          yield chunk;
        }
        return;
      } catch (error) {
        const { code, message } = errorInfo(error, "model-failed");
        if (code === "connection-failed") this.#server?.().recheckHealth();
        const isTooLong = size > 0 && (code === "context-too-long" || TOO_LONG.test(message));
        const isRefused =
          ["bad-request", "server-error", "unsupported-attachment"].includes(code) && messages.some(hasMedia);
        // A server that cuts a prompt shows it only after its answer, which is then no answer.
        const mayRepeat = !hasBegun || code === "context-too-long";
        if (mayRepeat && isTooLong && this.#agent.enable_oom_recovery) {
          this.#context = Math.floor(size * 0.7);
          if (hasBegun) yield { type: "retract" };
        } else if (!hasBegun && isRefused && !this.#needsMedia) {
          const advice = messages.some(hasAudio)
            ? "To have recordings transcribed, name a model in route.audio."
            : "To have pictures described, name a model in route.image.";
          this.#log(
            `The server refused a request with media, which is sent again without: ${message} ${advice}`,
          );
          messages = withoutMedia(messages, messages.some(hasAudio) ? "audio/" : "");
        } else {
          this.#context = before;
          throw passedOn(error);
        }
      }
    }
  }

  #request(given: ModelRequest, fitted: Marked[], maxTokens: number): ModelRequest {
    const { max_len: _, regex, grammar, ...sampling } = given.options ?? {};
    const { repetition_penalty: repeat_penalty } = sampling;
    const constraint = regex || grammar ? { regex, grammar } : undefined;
    // vLLM has had two spellings of a constraint, and llama.cpp has its own of the penalty.
    const own = {
      openai: {
        repeat_penalty,
        guided_regex: regex,
        guided_grammar: grammar,
        structured_outputs: constraint,
      },
      plugin: { constraint: constraint && { schema: null, regex: regex ?? null, grammar: grammar ?? null } },
      vendor: {},
    }[this.#settings.type];
    const options: JsonObject = JSON.parse(JSON.stringify({ ...sampling, ...own }));
    const conversation = given.system
      ? { messages: fitted }
      : withSystem(fitted, this.#agent.system_prompt_mode === "merged");
    return { ...given, ...conversation, ...this.#connection, maxTokens, options };
  }

  /** A plugin that does not answer is taken to have text and images, and the usual context. */
  #ask(): Promise<Info> {
    const { command } = this.#settings as { command: string };
    const stdin = '{"type":"info","request_id":0}\n';
    this.#info ??= runCommand(
      { argv: [command], cwd: this.#dir, stdin, env: process.env },
      AbortSignal.timeout(INFO_MS),
    )
      .then(({ stdout }): Info => Object(JSON.parse(/^\s*I:(.*)/m.exec(stdout)?.[1] ?? "{}")))
      .catch(() => ({}));
    return this.#info;
  }
}

/** The agent's own retries apply, unless the server has said how long to wait. */
function passedOn(error: unknown): unknown {
  const { retryAfterMs, unbilled } = Object(error);
  const { code } = errorInfo(error, "model-failed");
  const said = messageOf(error).replace("apiKey option", "api_key or api_key_env");
  return retryAfterMs === undefined ? Object.assign(new GraphError(code, said), { unbilled }) : error;
}

const mediaOf = (message: Message): string[] =>
  message.role === "user" ? (message.attachments ?? []).map(({ mediaType }) => mediaType) : [];
const hasMedia = (message: Message): boolean => mediaOf(message).length > 0;
const hasAudio = (message: Message): boolean => mediaOf(message).some((type) => type.startsWith("audio/"));

function withoutMedia(messages: readonly Marked[], kind: string): Marked[] {
  return messages.map((message) => {
    if (message.role !== "user" || !message.attachments) return message;
    const dropped = message.attachments.filter(({ mediaType }) => mediaType.startsWith(kind));
    const content = [message.content, ...dropped.map(({ name }) => leftOut(name))].filter(Boolean).join("\n");
    return {
      ...message,
      content,
      attachments: message.attachments.filter((each) => !dropped.includes(each)),
    };
  });
}
