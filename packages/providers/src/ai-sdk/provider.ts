import {
  type Connection,
  type EmbedResult,
  type ModelChunk,
  type Provider,
  ProviderError,
} from "@graph/runtime";
import { patientFetch } from "@graph/runtime/internal/fetch";
import { type Endpoint, resolveEndpoint } from "../common/endpoint.ts";
import { asBilled, requestError } from "../common/errors.ts";
import { FormatFallback } from "../common/format-fallback.ts";
import { isClaude } from "../common/opaque.ts";
import { withinOrigin } from "../common/redirects.ts";
import { type Events, streamEvents } from "../common/stream.ts";
import { Thinkers } from "../common/thinkers.ts";
import { asVendorError } from "./errors.ts";
import { AiSdkReader } from "./reader.ts";
import { callOptions } from "./request.ts";
import type { AiSdkProvider, EmbeddingModel, StreamPart } from "./types.ts";

const VERSIONS = ["v2", "v3", "v4"];

const refusal = (code: string, message: string): ProviderError =>
  new ProviderError(code, message, { unbilled: true });

async function* oneByOne({ stream }: { stream: AsyncIterable<StreamPart> }): Events<StreamPart> {
  for await (const part of stream) yield [part];
}

/**
 * A provider package of the Vercel AI SDK, under the `name` that graphs write before the slash.
 * Given the package's `create…` function, it passes on a model's `base_url` and `api_key_env`.
 */
export function fromAiSdk(
  name: string,
  source: AiSdkProvider | ((settings: { baseURL?: string; apiKey?: string }) => AiSdkProvider),
): Provider & Required<Pick<Provider, "embed">> {
  const thinkers = new Thinkers();
  const fallback = new FormatFallback();

  function connect(request: Connection): { endpoint: Endpoint; sdk: AiSdkProvider } {
    const endpoint = resolveEndpoint({ name }, {}, request);
    if (request.apiKey === undefined && !endpoint.isFromGraph)
      endpoint.keySetting = "the key that its AI SDK package reads";
    const { baseUrl: baseURL, apiKey } = request;
    // Given no key, or an empty one, a package sends what it finds in the environment.
    const settings = endpoint.isFromGraph
      ? { baseURL, apiKey: apiKey || "none", fetch: withinOrigin(patientFetch()) }
      : { ...(apiKey !== undefined && { apiKey }) };
    // Not enumerable, or it would replace a `fetch` of the user's in `create({ fetch, ...settings })`.
    if (!endpoint.isFromGraph) Object.defineProperty(settings, "fetch", { value: patientFetch() });
    if (!("languageModel" in source)) return { endpoint, sdk: source(settings) };
    if (Object.keys(settings).length === 0) return { endpoint, sdk: source };
    throw refusal(
      "unsupported",
      `${name} has its address and key already, so it cannot take base_url or api_key_env. Give fromAiSdk the package's create… function.`,
    );
  }

  return {
    apiVersion: 1,
    name,
    bindsOpaque: isClaude,
    async *stream(request, { signal }): AsyncGenerator<ModelChunk> {
      const { endpoint, sdk } = connect(request);
      // A server that holds the model to a format may leave it no way to call a tool.
      const constrain = request.output !== undefined && request.tools.length === 0;
      const chunks = streamEvents(endpoint, new AiSdkReader(), signal, (abortSignal) => {
        const model = sdk.languageModel(request.model);
        const version = model.specificationVersion;
        if (!VERSIONS.includes(version))
          throw refusal(
            "unsupported",
            `${name} follows ${version} of the AI SDK's specification, and Graph reads ${VERSIONS.join(", ")}.`,
          );
        if (version !== "v4" && (request.effort !== undefined || request.thinking !== undefined))
          throw refusal(
            "unsupported",
            `${name} follows ${version} of the AI SDK's specification, which has no effort or thinking. Set its own keys under the model's "options".`,
          );
        const send = async (withFormat: boolean): Promise<Events<StreamPart>> => {
          try {
            const options = { ...callOptions(request, version, withFormat), abortSignal };
            return oneByOne(
              (await model.doStream(options as never)) as { stream: AsyncIterable<StreamPart> },
            );
          } catch (thrown) {
            throw asVendorError(thrown);
          }
        };
        return constrain ? fallback.send(endpoint, [request.model], send) : send(false);
      });
      yield* thinkers.read(request, chunks);
    },

    async embed(request, { signal: abortSignal }): Promise<EmbedResult> {
      const { endpoint, sdk } = connect(request);
      const open = (sdk.embeddingModel ?? sdk.textEmbeddingModel)?.bind(sdk);
      if (!open) throw refusal("unsupported", `${name} has no embeddings.`);
      const result: EmbedResult = { vectors: [] };
      try {
        const model = open(request.model) as EmbeddingModel;
        const most = (await model.maxEmbeddingsPerCall) || Infinity;
        for (let from = 0; from < request.texts.length; from += most) {
          const values = request.texts.slice(from, from + most);
          const { embeddings, usage } = await model.doEmbed({
            values,
            abortSignal,
            providerOptions: request.options,
          });
          for (const vector of embeddings) result.vectors.push(vector);
          if (usage) result.inputTokens = (result.inputTokens ?? 0) + usage.tokens;
        }
      } catch (thrown) {
        abortSignal.throwIfAborted();
        const error = requestError(asVendorError(thrown), endpoint);
        throw result.vectors.length > 0 ? asBilled(error, result) : error;
      }
      return result;
    },
  };
}
