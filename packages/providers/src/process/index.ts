import { basename, resolve } from "node:path";
import {
  type Connection,
  type EmbedResult,
  GraphError,
  type ModelChunk,
  type Provider,
  type ProviderCall,
  ProviderError,
  type ProviderPluginContext,
  type TokenUsage,
} from "@graph/runtime";
import { didYouMean } from "@graph/spec/errors";
import { fitAttachments } from "../common/attachments.ts";
import { quote } from "../common/quote.ts";
import { Thinkers } from "../common/thinkers.ts";
import { bodyOf } from "../openai/exchange.ts";
import { linesOf } from "./lines.ts";
import { generate, transcribe } from "./media.ts";
import { type ParsedLine, readLines } from "./reader.ts";
import { chatRequest, MediaFiles } from "./request.ts";

export interface ProcessOptions {
  /** A name on the PATH, or a path. */
  command: string;
  args?: readonly string[];
  /** Added to its environment. */
  env?: Readonly<Record<string, string>>;
  /** Seconds for one request. Default 600. */
  timeout?: number;
  /** Default: the command's, less `ag-provider-`. */
  name?: string;
}

const isText = (value: unknown): boolean => typeof value === "string" && value !== "";

const SETTINGS: Record<keyof ProcessOptions, [wanted: string, fits: (value: unknown) => boolean]> = {
  command: ["a program's name or path", isText],
  args: ["a list", Array.isArray],
  env: ["a mapping", (value) => typeof value === "object" && value !== null && !Array.isArray(value)],
  timeout: ["a number of seconds", (value) => typeof value === "number" && value > 0],
  name: ["text", isText],
};

function check(options: ProcessOptions): void {
  const names = Object.keys(SETTINGS);
  for (const [key, value] of Object.entries({ ...options, command: options?.command ?? "" })) {
    if (!names.includes(key))
      throw new GraphError(
        "invalid-call",
        `A process provider has no setting "${key}".${didYouMean(key, names)}`,
      );
    const [wanted, fits] = SETTINGS[key as keyof ProcessOptions];
    if (value !== undefined && !fits(value))
      throw new GraphError("invalid-call", `The "${key}" of a process provider must be ${wanted}.`);
  }
}

/** An `ag-provider-*` executable, which is started once for each request. */
export function processProvider(
  options: ProcessOptions,
  { dir = ".", env = process.env }: Partial<ProviderPluginContext> = {},
): Provider & Required<Pick<Provider, "embed" | "transcribe" | "generate">> {
  check(options);
  const {
    command,
    args = [],
    timeout = 600,
    name = basename(command).replace(/^ag-provider-/, ""),
  } = options;
  const thinkers = new Thinkers();
  const program = {
    command: /[/\\]/.test(command) ? resolve(dir, command) : command,
    args: args.map(String),
    timeoutSeconds: timeout,
  };

  function ask(
    connection: Connection,
    request: object,
    { signal, run }: ProviderCall,
    isOfMedia = false,
  ): AsyncGenerator<ParsedLine> {
    const { apiKey, baseUrl } = connection;
    const variables = {
      ...env,
      ...options.env,
      GRAPH_API_KEY: apiKey || undefined,
      GRAPH_BASE_URL: baseUrl,
      GRAPH_RUN_ID: run?.id,
      GRAPH_RUN_NAMESPACE: run?.namespace,
    };
    const hide = (text: string): string => quote(text, [apiKey ?? ""]);
    const lines = linesOf(
      { ...program, env: variables },
      // What has been reserved for media rests on the request's own fields.
      isOfMedia ? bodyOf(connection.options, request) : { ...request, ...connection.options },
      signal,
      hide,
    );
    return readLines(name, lines, hide, isOfMedia);
  }

  return {
    apiVersion: 1,
    name,
    async *stream(given, call): AsyncGenerator<ModelChunk> {
      const media = new MediaFiles();
      const tags = thinkers.tagsFor(given);
      let usage: TokenUsage | undefined;
      let callsTools = false;
      try {
        const request = await chatRequest(fitAttachments(name, given, ["image", "audio"]), media);
        for await (const said of ask(given, request, call)) {
          callsTools ||= said.type === "tool_call";
          if (said.type === "usage") usage = said.usage;
          else if (said.type !== "embedding") yield* tags.read(said as ModelChunk);
        }
      } finally {
        await media.remove();
      }
      call.signal.throwIfAborted();
      yield* tags.read({ type: "finish", reason: callsTools ? "tool_calls" : "stop", usage });
    },

    transcribe: (request, call) => transcribe((asked) => ask(request, asked, call, true), name, request),
    generate: (request, call) => generate((asked) => ask(request, asked, call, true), name, request),

    async embed(request, call): Promise<EmbedResult> {
      const vectors: number[][] = [];
      for (const text of request.texts) {
        let vector: number[] | undefined;
        for await (const said of ask(request, { type: "embed", request_id: 0, text }, call))
          if (said.type === "embedding") vector = said.vector;
        if (!vector)
          throw new ProviderError("unsupported", `${name} printed no E: line, so it has no embeddings.`);
        vectors.push(vector);
      }
      return { vectors };
    },
  };
}

export default processProvider;
