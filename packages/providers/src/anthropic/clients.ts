import type Anthropic from "@anthropic-ai/sdk";
import { ProviderError } from "@graph/runtime";
import { type Endpoint, missingKey, type ProviderOptions } from "../common/endpoint.ts";
import { quote } from "../common/quote.ts";
import { sdkSettings } from "../common/sdk-fetch.ts";

/** Sends through the SDK. Without a key, the SDK looks for a token, a profile or a workload identity. */
export class AnthropicClients {
  readonly #options: ProviderOptions;
  /** Keyless clients by base URL. They are kept because each caches the token that it fetched. */
  readonly #keyless = new Map<string | undefined, Anthropic>();

  constructor(options: ProviderOptions) {
    this.#options = options;
  }

  async send(
    endpoint: Endpoint,
    body: Anthropic.MessageCreateParamsStreaming,
    signal: AbortSignal,
  ): Promise<Response> {
    const { name, baseUrl, apiKey, headers, secrets } = endpoint;
    const settings = { baseURL: baseUrl, apiKey, ...sdkSettings(this.#options.fetch) };
    if (endpoint.isFromGraph) {
      const { BareClient } = await import("./bare-client.ts");
      return new BareClient(settings).messages.create(body, { signal }).asResponse();
    }
    if (apiKey === "") throw missingKey(endpoint);
    const sdk = await import("@anthropic-ai/sdk");
    const client =
      (apiKey ? undefined : this.#keyless.get(baseUrl)) ??
      new sdk.Anthropic({ ...settings, defaultHeaders: headers });
    if (!apiKey) this.#keyless.set(baseUrl, client);
    try {
      return await client.messages.create(body, { signal }).asResponse();
    } catch (thrown) {
      if (thrown instanceof sdk.APIError || !(thrown instanceof sdk.AnthropicError) || apiKey) throw thrown;
      // A client that found no credentials never looks again.
      this.#keyless.delete(baseUrl);
      if (thrown.message.startsWith("Could not resolve authentication")) throw missingKey(endpoint);
      const message = `${name} could not get credentials. Repair the profile or workload identity, or set ${endpoint.keySetting}. (${quote(thrown.message, secrets)})`;
      throw new ProviderError("auth-failed", message, { unbilled: true });
    }
  }
}
