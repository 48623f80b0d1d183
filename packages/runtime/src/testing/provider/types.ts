import type { JsonObject } from "@graph/spec/json";
import type { ModelRequest, Provider, TokenUsage } from "../../extensions/provider.ts";
import type { Awaitable } from "../../extensions/store.ts";

export interface ProviderCaseOptions {
  /** How long a request may take to arrive, and a stopped stream to end. Default 5,000. */
  patienceMs?: number;
}

/** What the backend is to answer every request with, in no vendor's terms. It embeds a text as `[text.length]`. */
export interface BackendReply {
  text?: string;
  toolCalls?: { name: string; args: JsonObject }[];
  usage?: TokenUsage;
  /** After the text: say that the token limit was reached, break off, or stay silent for good. */
  end?: "length" | "cut" | "hang";
  /** In place of an answer: a rate limit with `Retry-After: 2`, or a refusal of the key. */
  status?: 429 | 401;
}

/** A provider, in front of a stand-in for its vendor. */
export interface ServedProvider {
  provider: Provider;
  /** What a graph's `models` entry would add to each request. */
  connection?: Partial<Pick<ModelRequest, "model" | "baseUrl" | "apiKey" | "options">>;
  /** The body of each request that has reached the backend, as text. */
  requests(): Awaitable<readonly string[]>;
  close?(): Awaitable<void>;
}

export interface ProviderCase {
  name: string;
  /** Leave the case out if the vendor's protocol has no such thing. */
  needs?: "tools" | "usage" | "length" | "statuses";
  /** Rejects if the provider is at fault. */
  run(
    serve: (reply: BackendReply) => Awaitable<ServedProvider>,
    options?: ProviderCaseOptions,
  ): Promise<void>;
}
