import {
  type Connection,
  type EmbedResult,
  type ModelChunk,
  type Provider,
  ProviderError,
} from "@graph/runtime";
import { fitAttachments } from "../common/attachments.ts";
import {
  identityOf,
  missingKey,
  type ProviderOptions,
  resolveEndpoint,
  type Vendor,
} from "../common/endpoint.ts";
import { FormatFallback } from "../common/format-fallback.ts";
import { streamReply } from "../common/stream.ts";
import { type EmbeddingServer, embed } from "../openai/embeddings.ts";
import type { ChatQuirks } from "./quirks.ts";
import { ChatReader } from "./reader.ts";
import { chatBody } from "./request.ts";

export interface ChatServer extends Vendor {
  quirks: ChatQuirks;
  needsKey?: boolean;
  /** Where the API is below a base URL that does not end in it already. */
  apiPath?: string;
}

export function chatProvider(
  server: ChatServer,
  options: ProviderOptions,
): Provider & Required<Pick<Provider, "embed">> {
  const { quirks, apiPath = "" } = server;
  const fallback = new FormatFallback();

  async function connect(request: Connection): Promise<EmbeddingServer> {
    const given = resolveEndpoint(server, options, request);
    if (server.needsKey && !given.apiKey && !given.isFromGraph) throw missingKey(given);
    const root = given.baseUrl?.replace(/\/+$/, "");
    if (root === undefined) {
      const message = `${given.name} needs an address. Give the model a base_url, such as http://127.0.0.1:8080/v1.`;
      throw new ProviderError("bad-base-url", message, { unbilled: true });
    }
    const endpoint = { ...given, baseUrl: root.endsWith(apiPath) ? root : root + apiPath };
    const { CompatibleClient } = await import("../openai/client.ts");
    return {
      endpoint,
      client: new CompatibleClient(endpoint, options),
      batchSize: quirks.embeddingBatchSize,
    };
  }

  return {
    apiVersion: 1,
    ...identityOf(server, options),
    async *stream(given, { signal }): AsyncGenerator<ModelChunk> {
      const { client, endpoint } = await connect(given);
      const request = fitAttachments(endpoint.name, given, quirks.attachments);
      // A server that holds the model to a format leaves it no way to call a tool.
      const constrain = quirks.responseFormat && request.output !== undefined && request.tools.length === 0;
      yield* streamReply(endpoint, new ChatReader(), signal, (signal) => {
        const send = (withFormat: boolean): Promise<Response> =>
          client.chat.completions.create(chatBody(request, quirks, withFormat), { signal }).asResponse();
        return constrain ? fallback.send(endpoint, [request.model], send) : send(false);
      });
    },
    async embed(request, { signal }): Promise<EmbedResult> {
      return embed(await connect(request), request, signal);
    },
  };
}
