import type { Price } from "@graph/spec/plan";
import type { Reservation } from "../events.ts";
import type { Attachment, ModelRequest, TokenUsage } from "../extensions/provider.ts";
import { rounded } from "../scheduler/ledger.ts";

/** What vendors add around the text: role markers, and their own instructions for tools and schemas. */
const FRAMING = { request: 64, message: 16, toolsOrSchema: 1024 };
/** Some models count a large image as tens of thousands of tokens; a document at a URL may fill a context. */
const MEDIA = { image: 50_000, remote: 200_000 };

const encoder = new TextEncoder();
const bytes = (value: unknown): number =>
  value === undefined ? 0 : encoder.encode(typeof value === "string" ? value : JSON.stringify(value)).length;

function mediaTokens(attachment: Attachment): number {
  if (attachment.mediaType.startsWith("image/")) return MEDIA.image;
  return "data" in attachment ? MEDIA.image + attachment.data.length : MEDIA.remote;
}

/** No tokenizer makes more than one token of a byte. */
export function worstCase(request: ModelRequest, price: Price | undefined): Reservation {
  const { system, messages, tools, disabledTools = [], output, maxTokens } = request;
  let input = FRAMING.request + bytes(system);
  if (output) input += FRAMING.toolsOrSchema + bytes(output);
  if (tools.length + disabledTools.length > 0) input += FRAMING.toolsOrSchema + bytes([tools, disabledTools]);
  for (const message of messages) {
    input += FRAMING.message;
    if (message.role === "assistant")
      input += message.parts ? bytes(message.parts) : bytes(message.content) + bytes(message.toolCalls);
    else input += bytes(message.content);
    if (message.role === "tool") input += bytes(message.callId);
    if (message.role === "user")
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
  return rounded((input + outputTokens * price.output) / 1e6);
}
