import type { FinishReason, ModelChunk, TokenUsage } from "@graph/runtime";
import { getOwn, type Json, type JsonObject, toJson } from "@graph/spec/json";
import { type Finish, parseArguments, parseLoosely } from "../common/content.ts";
import { type EventReader, SIGN_OF_LIFE } from "../common/stream.ts";
import { asVendorError } from "./errors.ts";
import type { OpaqueData, StreamPart, Usage } from "./types.ts";

const REASONS: Record<string, FinishReason> = {
  length: "length",
  "content-filter": "refusal",
  error: "error",
  interrupted: "error",
};

const opaque = (kept: OpaqueData): ModelChunk => ({
  type: "opaque",
  data: toJson(kept, "A vendor's metadata"),
});

/** Some packages parse a call's arguments and serialise them again, so a long number in them may already be rounded. */
function argumentsOf(input: string): Json {
  const args = parseLoosely(input);
  return JSON.stringify(args) === input ? args : parseArguments(input);
}

export class AiSdkReader implements EventReader<StreamPart> {
  outputBegan = false;
  /** The blocks of text and reasoning that have not ended, by kind and id. */
  readonly #open = new Map<string, { text: string; providerOptions?: JsonObject }>();
  #callsTools = false;
  #finish: Finish | undefined;

  *read(part: StreamPart): Iterable<ModelChunk> {
    this.outputBegan ||= /^(text|reasoning|tool)-/.test(part.type);
    switch (part.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end":
        yield* this.#readBlock(part);
        break;
      case "tool-input-delta":
        yield SIGN_OF_LIFE;
        break;
      case "tool-call":
        if (part.providerExecuted) break;
        this.#callsTools = true;
        yield {
          type: "tool_call",
          id: part.toolCallId,
          name: part.toolName,
          args: argumentsOf(part.input),
        };
        if (part.providerMetadata) yield opaque({ providerOptions: part.providerMetadata });
        break;
      case "finish":
        this.#finish = this.#finishOf(part);
        break;
      case "error":
        throw asVendorError(part.error);
    }
  }

  end(): ModelChunk[] | undefined {
    return this.#finish && [this.#finish];
  }

  /** A block's metadata, such as a signature, may come with any of its parts, and must go back with the whole. */
  *#readBlock(part: StreamPart & { id: string }): Iterable<ModelChunk> {
    const kind = part.type.startsWith("text") ? "text" : "reasoning";
    const key = `${kind} ${part.id}`;
    const block = this.#open.get(key) ?? { text: "" };
    this.#open.set(key, block);
    if (part.providerMetadata) block.providerOptions = part.providerMetadata;
    if ("delta" in part && part.delta) {
      block.text += part.delta;
      yield { type: kind, text: part.delta };
    }
    if (!part.type.endsWith("-end")) return;
    this.#open.delete(key);
    const { text, providerOptions } = block;
    if (kind === "reasoning") yield opaque({ reasoning: text, providerOptions });
    else if (text && providerOptions) yield opaque({ providerOptions });
  }

  #finishOf({ finishReason, usage }: StreamPart & { type: "finish" }): Finish | undefined {
    const { unified, raw } =
      typeof finishReason === "string" ? { unified: finishReason, raw: finishReason } : finishReason;
    // These packages also send `finish` when the stream just broke off. It then has no reason from the vendor.
    if (unified === "unknown" || (unified === "other" && !raw)) return undefined;
    const reason = getOwn(REASONS, unified) ?? (this.#callsTools ? "tool_calls" : "stop");
    return {
      type: "finish",
      reason,
      usage: usageOf(usage),
      ...(reason === "error" && raw && { detail: raw }),
    };
  }
}

function usageOf({
  inputTokens: input,
  outputTokens: output,
  cachedInputTokens,
}: Usage = {}): TokenUsage | undefined {
  const inputTokens = typeof input === "object" ? input.total : input;
  const outputTokens = typeof output === "object" ? output.total : output;
  const cachedTokens = typeof input === "object" ? input.cacheRead : cachedInputTokens;
  if (inputTokens === undefined || outputTokens === undefined) return undefined;
  const cacheWriteTokens = typeof input === "object" ? input.cacheWrite : undefined;
  return {
    inputTokens,
    outputTokens,
    ...(cachedTokens && { cachedTokens }),
    ...(cacheWriteTokens && { cacheWriteTokens }),
  };
}
