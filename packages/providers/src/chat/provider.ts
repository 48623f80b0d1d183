import {
  type Connection,
  type EmbedResult,
  type ModelChunk,
  type ModelRequest,
  type Provider,
  ProviderError,
} from "@graph/runtime";
import type { ChatQuirks } from "@graph/spec/plan";
import { AttachmentFallback } from "../common/attachment-fallback.ts";
import { fitAttachments } from "../common/attachments.ts";
import {
  type Endpoint,
  identityOf,
  missingKey,
  type ProviderOptions,
  readEnv,
  resolveEndpoint,
} from "../common/endpoint.ts";
import { FormatFallback } from "../common/format-fallback.ts";
import { isClaude } from "../common/opaque.ts";
import { SettingsFallback } from "../common/settings-fallback.ts";
import { streamReply } from "../common/stream.ts";
import { Thinkers } from "../common/thinkers.ts";
import { type EmbeddingServer, embed } from "../openai/embeddings.ts";
import { type MediaMethods, mediaMethods } from "../openai/media.ts";
import { addressOf } from "./addresses.ts";
import { withQuirkAdvice } from "./quirk-advice.ts";
import { mergeQuirks } from "./quirks.ts";
import { ChatReader } from "./reader.ts";
import { chatBody } from "./request.ts";
import type { ChatServer } from "./servers.ts";

export interface ChatOptions extends ProviderOptions {
  quirks?: Partial<ChatQuirks>;
}

export type EmbeddingProvider = Provider & Required<Pick<Provider, "embed">>;

export function chatProvider(server: ChatServer, options: ChatOptions): EmbeddingProvider {
  const { otherKeyVariables } = server;
  const fallback = new FormatFallback();
  const attachments = new AttachmentFallback();
  const settings = new SettingsFallback();
  const thinkers = new Thinkers();
  return {
    apiVersion: 1,
    ...identityOf(server, options),
    ...(options.apiKey === undefined && otherKeyVariables && { otherKeyVariables }),
    bindsOpaque: isClaude,
    async *stream(given, { signal }): AsyncGenerator<ModelChunk> {
      const { client, endpoint, quirks } = await connect(server, options, given);
      const request = fitAttachments(endpoint.name, given, quirks.attachments);
      // A server that holds the model to a format leaves it no way to call a tool.
      const constrain = quirks.responseFormat && request.output !== undefined && request.tools.length === 0;
      const reader = new ChatReader(request, quirks, endpoint, thinkers.tagsFor(request, quirks.thinkTags));
      function post(fitted: ModelRequest, signal: AbortSignal): Promise<Response> {
        const send = (withFormat: boolean): Promise<Response> =>
          client.chat.completions.create(chatBody(fitted, quirks, withFormat), { signal }).asResponse();
        return constrain ? fallback.send(endpoint, [request.model], send) : send(false);
      }
      yield* streamReply(endpoint, reader, signal, (signal) =>
        attachments
          .send(
            request,
            (mended) => settings.send(endpoint, mended, (fitted) => post(fitted, signal)),
            quirks.attachments.includes("pdf-url"),
          )
          .catch((thrown: unknown) => {
            throw withQuirkAdvice(thrown, endpoint);
          }),
      );
    },
    async embed(request, { signal }): Promise<EmbedResult> {
      return embed(await connect(server, options, request), request, signal);
    },
  };
}

/** For a server that may have OpenAI's endpoints for audio, pictures and video too. */
export const chatMedia = (server: ChatServer, options: ChatOptions): MediaMethods =>
  mediaMethods((request) => connect(server, options, request));

async function connect(
  server: ChatServer,
  options: ChatOptions,
  request: Connection,
): Promise<EmbeddingServer & { quirks: ChatQuirks }> {
  const keyVariables = [server.keyVariable, ...(server.otherKeyVariables ?? [])];
  const keyVariable = keyVariables.find((name) => name && readEnv(name)) ?? server.keyVariable;
  const given = resolveEndpoint({ ...server, keyVariable }, options, request);
  if (server.needsKey && !given.apiKey && !given.isFromGraph) throw missingKey(given);
  if (given.baseUrl === undefined)
    throw new ProviderError("bad-base-url", `${given.name} needs an address. ${server.addressAdvice}`, {
      unbilled: true,
    });

  const address = addressOf(given.baseUrl);
  const { origin, path, query } = server.locate?.(address, request.model, given.isFromGraph) ?? address;
  const endpoint = { ...given, baseUrl: origin + path };
  const ofModel = (server.modelQuirks ?? []).find(([names]) => names.test(request.model))?.[1];
  const quirks = mergeQuirks([server.quirks, ofModel, options.quirks, request.quirks]);
  const { CompatibleClient } = await import("../openai/client.ts");
  const client = new CompatibleClient(withKeyIn(server.keyHeader, endpoint), options, query);
  return { endpoint, client, quirks, batchSize: quirks.embeddingBatchSize };
}

const JSON_WEB_TOKEN = /^eyJ[\w-]*\.[\w-]+\.[\w-]+$/;

/** A signed token, such as one from Microsoft Entra, is no API key, and stays in `Authorization`. */
function withKeyIn(header: string | undefined, endpoint: Endpoint): Endpoint {
  const { apiKey, headers } = endpoint;
  if (!header || !apiKey || JSON_WEB_TOKEN.test(apiKey)) return endpoint;
  return { ...endpoint, apiKey: undefined, headers: { [header]: apiKey, ...headers } };
}
