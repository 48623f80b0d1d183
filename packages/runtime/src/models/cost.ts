import { ALLOWANCE, byteLength, type Price, roundAmount } from "@graph/spec/plan";
import type { Reservation } from "../events.ts";
import type { Attachment, ModelRequest, TokenUsage } from "../extensions/provider.ts";

function mediaTokens(attachment: Attachment): number {
  if (attachment.mediaType.startsWith("image/")) return ALLOWANCE.image;
  return "data" in attachment ? ALLOWANCE.image + attachment.data.length : 200_000;
}

export function worstCase(request: ModelRequest, price: Price | undefined): Reservation {
  const { system, messages, tools, disabledTools = [], output, maxTokens } = request;
  let input = ALLOWANCE.request + byteLength(system);
  if (output) input += ALLOWANCE.toolsOrSchema + byteLength(output);
  if (tools.length + disabledTools.length > 0)
    input += ALLOWANCE.toolsOrSchema + byteLength([tools, disabledTools]);
  for (const message of messages) {
    input += ALLOWANCE.message;
    if (message.role === "assistant")
      input += message.parts
        ? byteLength(message.parts)
        : byteLength(message.content) + byteLength(message.toolCalls);
    else input += byteLength(message.content);
    if (message.role === "tool") input += byteLength(message.callId);
    if (message.role !== "assistant")
      for (const attachment of message.attachments ?? []) input += mediaTokens(attachment);
  }
  return {
    tokens: input + maxTokens,
    cost: costOf({ inputTokens: input, outputTokens: maxTokens }, price) ?? 0,
  };
}

export function costOf(
  { inputTokens, cachedTokens = 0, outputTokens }: TokenUsage,
  price: Price | undefined,
): number | null {
  if (!price) return null;
  const input =
    (inputTokens - cachedTokens) * price.input + cachedTokens * (price.cachedInput ?? price.input);
  return roundAmount((input + outputTokens * price.output) / 1e6);
}
