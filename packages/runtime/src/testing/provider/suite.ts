import { freezeJson, type JsonObject } from "@graph/spec/json";
import type { ModelChunk, ModelRequest, Provider, TokenUsage } from "../../extensions/provider.ts";
import type { Awaitable } from "../../extensions/store.ts";
import { type Check, checks, type Heard } from "./checks.ts";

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

export interface ProviderCaseOptions {
  /** How long a request may take to arrive, and a stopped stream to end. Default 5,000. */
  patienceMs?: number;
}

async function hear(
  { provider, connection }: ServedProvider,
  fields: Partial<ModelRequest>,
  signal: AbortSignal,
): Promise<Heard> {
  const messages = [{ role: "user", content: "What is the weather?" }];
  const plain = { model: "test-model", messages, tools: [], maxTokens: 2000, ...connection, ...fields };
  // Frozen, as the values of a run are.
  const request = freezeJson(structuredClone(plain), "The request") as unknown as ModelRequest;
  const chunks: ModelChunk[] = [];
  try {
    for await (const chunk of provider.stream(request, { signal })) chunks.push(chunk);
    return { chunks };
  } catch (error) {
    return { chunks, error };
  }
}

function caseOf(name: string, { reply, needs, judge }: Check): ProviderCase {
  return {
    name,
    ...(needs && { needs }),
    async run(serve, { patienceMs = 5000 } = {}) {
      const served = await serve(structuredClone(reply));
      const stop = new AbortController();
      try {
        await judge({ served, stop, patienceMs, ask: (fields = {}) => hear(served, fields, stop.signal) });
      } finally {
        stop.abort();
        await served.close?.();
      }
    },
  };
}

/** What every `Provider` must do. It needs no test runner, and works under any. */
export const providerCases: readonly ProviderCase[] = Object.entries(checks).map(([name, check]) =>
  caseOf(name, check),
);
