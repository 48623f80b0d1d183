import type { ModelChunk, Provider } from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import { fitAttachments } from "../common/attachments.ts";
import {
  identityOf,
  PROVIDER_OPTIONS,
  type ProviderOptions,
  readEnv,
  resolveEndpoint,
  type Vendor,
} from "../common/endpoint.ts";
import { FormatFallback } from "../common/format-fallback.ts";
import { streamReply } from "../common/stream.ts";
import { AnthropicClients } from "./clients.ts";
import { MessagesReader } from "./reader.ts";
import { checkThinkingBudget, messagesBody, outputFormat } from "./request.ts";

const ANTHROPIC: Vendor = {
  name: "anthropic",
  keyVariable: "ANTHROPIC_API_KEY",
  defaultUrl: () => readEnv("ANTHROPIC_BASE_URL"),
  sdkUrl: "https://api.anthropic.com",
};

/** Anthropic's models, through the Messages API. */
export function anthropic(options: ProviderOptions = {}): Provider {
  checkOptions("anthropic()", options, PROVIDER_OPTIONS);
  const clients = new AnthropicClients(options);
  const fallback = new FormatFallback();
  return {
    apiVersion: 1,
    ...identityOf(ANTHROPIC, options),
    async *stream(given, { signal }): AsyncGenerator<ModelChunk> {
      const endpoint = resolveEndpoint(ANTHROPIC, options, given);
      endpoint.secrets.push(readEnv("ANTHROPIC_AUTH_TOKEN") ?? "");
      const request = fitAttachments(endpoint.name, given, ["image", "image-url", "pdf", "pdf-url"]);
      checkThinkingBudget(request);
      const format = outputFormat(request);
      yield* streamReply(endpoint, new MessagesReader(), signal, (signal) => {
        const send = (withFormat: boolean): Promise<Response> =>
          clients.send(endpoint, messagesBody(request, withFormat ? format : undefined), signal);
        // A valid schema can still compile to too large a grammar, and only trying tells.
        return format ? fallback.send(endpoint, [request.model, format], send) : send(false);
      });
    },
  };
}
