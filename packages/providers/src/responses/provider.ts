import {
  type Connection,
  type EmbedResult,
  type ModelChunk,
  type Provider,
  ProviderError,
} from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import { fitAttachments } from "../common/attachments.ts";
import {
  identityOf,
  missingKey,
  PROVIDER_OPTIONS,
  type ProviderOptions,
  readEnv,
  resolveEndpoint,
  type Vendor,
} from "../common/endpoint.ts";
import { streamReply } from "../common/stream.ts";
import { type EmbeddingServer, embed, OPENAI_BATCH_SIZE } from "../openai/embeddings.ts";
import { ResponsesReader } from "./reader.ts";
import { responsesBody } from "./request.ts";

const OPENAI: Vendor = {
  name: "openai",
  keyVariable: "OPENAI_API_KEY",
  defaultUrl: () => readEnv("OPENAI_BASE_URL"),
  sdkUrl: "https://api.openai.com/v1",
};

/** OpenAI's models, through the Responses API. */
export function openai(options: ProviderOptions = {}): Provider & Required<Pick<Provider, "embed">> {
  checkOptions("openai()", options, PROVIDER_OPTIONS);
  async function connect(request: Connection): Promise<EmbeddingServer> {
    const endpoint = resolveEndpoint(OPENAI, options, request);
    if (endpoint.baseUrl === undefined && /^ollama[/:]/i.test(request.model)) {
      const message = `"${request.model}" is a model of Ollama's, so it was not sent to OpenAI. Make ollama its provider.`;
      throw new ProviderError("request-not-sent", message, { unbilled: true });
    }
    if (!endpoint.apiKey && !endpoint.isFromGraph) throw missingKey(endpoint);
    const { openaiClient } = await import("../openai/client.ts");
    return { endpoint, client: openaiClient(endpoint, options), batchSize: OPENAI_BATCH_SIZE };
  }

  return {
    apiVersion: 1,
    ...identityOf(OPENAI, options),
    async *stream(given, { signal }): AsyncGenerator<ModelChunk> {
      const { client, endpoint } = await connect(given);
      const request = fitAttachments(endpoint.name, given, ["image", "image-url", "pdf", "pdf-url"]);
      yield* streamReply(endpoint, new ResponsesReader(), signal, (signal) =>
        client.responses.create(responsesBody(request), { signal }).asResponse(),
      );
    },
    async embed(request, { signal }): Promise<EmbedResult> {
      return embed(await connect(request), request, signal);
    },
  };
}
