import {
  type Connection,
  type EmbedResult,
  type ModelChunk,
  type Provider,
  ProviderError,
} from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import { AttachmentFallback } from "../common/attachment-fallback.ts";
import { fitAttachments } from "../common/attachments.ts";
import {
  type Endpoint,
  identityOf,
  missingKey,
  PROVIDER_OPTIONS,
  type ProviderOptions,
  readEnv,
  resolveEndpoint,
  type Vendor,
} from "../common/endpoint.ts";
import { complaintOf } from "../common/errors.ts";
import { Fallback } from "../common/fallback.ts";
import { SettingsFallback } from "../common/settings-fallback.ts";
import { streamReply } from "../common/stream.ts";
import { Thinkers } from "../common/thinkers.ts";
import { type EmbeddingServer, embed, OPENAI_BATCH_SIZE } from "../openai/embeddings.ts";
import { type MediaMethods, mediaMethods } from "../openai/media.ts";
import { ResponsesReader } from "./reader.ts";
import { responsesBody } from "./request.ts";

const OPENAI: Vendor = {
  name: "openai",
  keyVariable: "OPENAI_API_KEY",
  defaultUrl: () => readEnv("OPENAI_BASE_URL"),
  sdkUrl: "https://api.openai.com/v1",
};

/** Whether a request is priced as OpenAI's, perhaps through a gateway. Another server of the API may know no tiers. */
function isOpenAis({ isFromGraph, baseUrl = "", model = "" }: Endpoint): boolean {
  return (
    !isFromGraph ||
    /(^|\/)(gpt-|o)\d/.test(model) ||
    /(^|\.)api\.openai\.com$/.test(new URL(baseUrl).hostname)
  );
}

/** OpenAI's models, through the Responses API. */
export function openai(
  options: ProviderOptions = {},
): Provider & Required<Pick<Provider, "embed">> & MediaMethods {
  checkOptions("openai()", options, PROVIDER_OPTIONS);
  const thinkers = new Thinkers();
  const attachments = new AttachmentFallback();
  const settings = new SettingsFallback();
  // The provider's own address can be set to another maker's server too.
  const tiers = new Fallback((thrown) => /service.?tier/i.test(complaintOf(thrown) ?? ""));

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
    bindsOpaque: () => false,
    async *stream(given, { signal }): AsyncGenerator<ModelChunk> {
      const { client, endpoint } = await connect(given);
      const request = fitAttachments(endpoint.name, given, ["image", "image-url", "pdf", "pdf-url"]);
      const pinsTier = isOpenAis(endpoint) && request.options?.service_tier === undefined;
      const chunks = streamReply(endpoint, new ResponsesReader(), signal, (signal) =>
        attachments.send(request, (mended) =>
          settings.send(endpoint, mended, (fitted) => {
            const send = (withTier: boolean): Promise<Response> =>
              client.responses.create(responsesBody(fitted, withTier), { signal }).asResponse();
            return pinsTier ? tiers.send(endpoint, [request.model], send) : send(false);
          }),
        ),
      );
      // Another address may serve an open model.
      yield* endpoint.baseUrl === undefined ? chunks : thinkers.read(request, chunks);
    },
    ...mediaMethods(connect),
    async embed(request, { signal }): Promise<EmbedResult> {
      return embed(await connect(request), request, signal);
    },
  };
}
