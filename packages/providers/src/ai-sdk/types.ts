import type { JsonObject } from "@graph/spec/json";

// The part of the AI SDK's provider specification that is used here, in versions 2 to 4. It is written out so
// that no version of the SDK is a dependency.

export interface AiSdkProvider {
  languageModel(id: string): { specificationVersion: string; doStream(options: never): PromiseLike<unknown> };
  embeddingModel?(id: string): object;
  textEmbeddingModel?(id: string): object;
}

export interface EmbeddingModel {
  maxEmbeddingsPerCall: PromiseLike<number | undefined> | number | undefined;
  doEmbed(options: {
    values: string[];
    abortSignal: AbortSignal;
    providerOptions: JsonObject | undefined;
  }): PromiseLike<{ embeddings: number[][]; usage?: { tokens: number } }>;
}

export interface Usage {
  inputTokens?: number | { total?: number; cacheRead?: number; cacheWrite?: number };
  outputTokens?: number | { total?: number };
  cachedInputTokens?: number;
}

export type StreamPart = { providerMetadata?: JsonObject } & (
  | { type: "text-delta" | "reasoning-delta"; id: string; delta: string }
  | { type: "text-start" | "text-end" | "reasoning-start" | "reasoning-end"; id: string }
  | { type: "tool-input-start" | "tool-input-delta" }
  | { type: "tool-call"; toolCallId: string; toolName: string; input: string; providerExecuted?: boolean }
  | { type: "finish"; finishReason: string | { unified: string; raw?: string }; usage?: Usage }
  | { type: "error"; error: unknown }
);

/** What an `opaque` block holds: reasoning, or the vendor's notes on the text or the call before it. */
export type OpaqueData = { reasoning?: string; providerOptions?: JsonObject };
