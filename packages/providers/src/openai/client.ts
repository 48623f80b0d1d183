// Only ever imported on demand, since it loads the SDK.
import OpenAI, { type APIError, type ClientOptions } from "openai";
import type { Endpoint, ProviderOptions } from "../common/endpoint.ts";
import { sdkSettings } from "../common/sdk-fetch.ts";

function clientOptions({ baseUrl, apiKey, headers }: Endpoint, { fetch }: ProviderOptions): ClientOptions {
  return { baseURL: baseUrl, apiKey, defaultHeaders: headers, ...sdkSettings(fetch) };
}

class Client extends OpenAI {
  /** The SDK keeps only a body's `error` member, which not every server has. */
  protected override makeStatusError(
    status: number,
    body: object | undefined,
    message: string | undefined,
    headers: Headers,
  ): APIError {
    return super.makeStatusError(status, { error: body }, message, headers);
  }
}

/** At the provider's own address, it reads the rest of its settings from the `OPENAI_*` variables. */
export function openaiClient(endpoint: Endpoint, options: ProviderOptions): OpenAI {
  return endpoint.isFromGraph
    ? new CompatibleClient(endpoint, options)
    : new Client(clientOptions(endpoint, options));
}

/** A client for someone else's server, which must see nothing from the `OPENAI_*` variables. */
export class CompatibleClient extends Client {
  constructor(endpoint: Endpoint, options: ProviderOptions, query?: Record<string, string>) {
    super({
      ...clientOptions(endpoint, options),
      // The SDK insists on a key. Without one, the header is removed below.
      apiKey: endpoint.apiKey || "none",
      adminAPIKey: null,
      organization: null,
      project: null,
      defaultQuery: query,
    });
    // Replaced after the fact, since the constructor mixes in OPENAI_CUSTOM_HEADERS.
    this._options.defaultHeaders = { ...(!endpoint.apiKey && { Authorization: null }), ...endpoint.headers };
  }
}
