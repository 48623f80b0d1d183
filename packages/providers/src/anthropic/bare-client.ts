// Only ever imported on demand, since it loads the SDK.
import Anthropic, { type ClientOptions } from "@anthropic-ai/sdk";

/** A client for someone else's server, which must see no token, profile or header from the environment. */
export class BareClient extends Anthropic {
  constructor({ apiKey, ...options }: ClientOptions) {
    // Without a key the SDK would look for other credentials, so it gets one and the header is removed.
    super({ ...options, apiKey: apiKey || "none" });
    // Replaced after the fact, since the constructor mixes in ANTHROPIC_CUSTOM_HEADERS.
    const { _options: kept } = this as unknown as { _options: ClientOptions };
    kept.defaultHeaders = apiKey ? {} : { Authorization: null, "X-Api-Key": null };
  }
}
