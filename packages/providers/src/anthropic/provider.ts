import type { ModelChunk, ModelRequest, Provider } from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import { AttachmentFallback } from "../common/attachment-fallback.ts";
import { fitAttachments } from "../common/attachments.ts";
import {
  type Endpoint,
  identityOf,
  PROVIDER_OPTIONS,
  type ProviderOptions,
  readEnv,
  resolveEndpoint,
  type Vendor,
} from "../common/endpoint.ts";
import { complaintOf } from "../common/errors.ts";
import { FormatFallback } from "../common/format-fallback.ts";
import { streamReply } from "../common/stream.ts";
import { AnthropicClients } from "./clients.ts";
import { MessagesReader } from "./reader.ts";
import { messagesBody, outputFormat } from "./request.ts";

const ANTHROPIC: Vendor = {
  name: "anthropic",
  keyVariable: "ANTHROPIC_API_KEY",
  defaultUrl: () => readEnv("ANTHROPIC_BASE_URL"),
  sdkUrl: "https://api.anthropic.com",
};

/** Thinking is bound to all before it and to the account, and a tool's description or a key can change during a pause. */
const STALE_THINKING = /signature.{1,8}thinking|bound to a different/i;

/** Anthropic's models, through the Messages API. */
export function anthropic(options: ProviderOptions = {}): Provider {
  checkOptions("anthropic()", options, PROVIDER_OPTIONS);
  const clients = new AnthropicClients(options);
  const formats = new FormatFallback();
  const attachments = new AttachmentFallback();

  function send(endpoint: Endpoint, request: ModelRequest, signal: AbortSignal): Promise<Response> {
    const format = outputFormat(request);
    const sendWith = async (withFormat: boolean): Promise<Response> => {
      const post = (keepsThinking: boolean): Promise<Response> =>
        clients.send(endpoint, messagesBody(request, withFormat ? format : undefined, keepsThinking), signal);
      try {
        return await post(true);
      } catch (thrown) {
        if (!STALE_THINKING.test(complaintOf(thrown) ?? "")) throw thrown;
        return post(false);
      }
    };
    // A valid schema can still compile to too large a grammar, and only trying tells.
    return format ? formats.send(endpoint, [request.model, format], sendWith) : sendWith(false);
  }

  return {
    apiVersion: 1,
    ...identityOf(ANTHROPIC, options),
    async *stream(given, { signal }): AsyncGenerator<ModelChunk> {
      const endpoint = resolveEndpoint(ANTHROPIC, options, given);
      endpoint.secrets.push(readEnv("ANTHROPIC_AUTH_TOKEN") ?? "");
      const request = fitAttachments(endpoint.name, given, ["image", "image-url", "pdf", "pdf-url"]);
      yield* streamReply(endpoint, new MessagesReader(), signal, (signal) =>
        attachments.send(request, (mended) => send(endpoint, mended, signal)),
      );
    },
  };
}
