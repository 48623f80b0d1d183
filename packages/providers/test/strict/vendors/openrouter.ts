import { chat, chatChunk } from "../chat.ts";
import { halves, must, onlyKeys, type Protocol, usageOf, type Wire } from "../protocol.ts";
import { checkGeminiTools } from "./google.ts";
import { checkMistralTurns } from "./mistral.ts";
import { callChunks, checkBasics, lastChunk, repliesIn, signatureOf, textChunks } from "./shared.ts";

const BLOCK = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };

function checkClaude(body: Wire): void {
  must(body.messages.at(-1).role !== "assistant", "This model does not support assistant message prefill");
  for (const { id } of repliesIn(body).flatMap(({ tool_calls: calls = [] }) => calls)) {
    must(/^[\w-]+$/.test(id), "tool_use.id: String should match pattern");
    must(body.tools, "tools must be defined when using tool_use blocks");
  }
}

/**
 * OpenRouter, with the rules of the vendor behind it. The fields and the stream are from the types in its TypeScript
 * SDK, and the joining and signing of `reasoning_details` from its own provider for the AI SDK.
 */
export const openrouter: Protocol = {
  ...chat,
  refusal: (raw) => ({
    status: 400,
    body: { error: { code: 400, message: "Provider returned error", metadata: { raw } } },
  }),

  check(body) {
    onlyKeys(
      body,
      "model messages max_tokens temperature tools tool_choice response_format stream stream_options reasoning cache_control provider",
    );
    must(
      !body.reasoning?.effort || !body.reasoning.max_tokens,
      "Only one of effort and max_tokens can be specified",
    );
    checkBasics(body);
    for (const { text, signature } of repliesIn(body).flatMap(
      ({ reasoning_details: details = [] }) => details,
    ))
      must(signature === signatureOf(text), "Invalid signature in thinking block");
    if (body.model.startsWith("anthropic/")) checkClaude(body);
    if (body.model.startsWith("google/")) checkGeminiTools(body);
    if (body.model.startsWith("mistralai/")) checkMistralTurns(body);
  },

  events(reply, body) {
    const { input, cached, output } = usageOf(reply);
    const details = { cached_tokens: cached, cache_write_tokens: body.cache_control ? input - cached : 0 };
    const usage = {
      prompt_tokens: input,
      prompt_tokens_details: details,
      completion_tokens: output,
      total_tokens: input + output,
    };
    const signed = reply.reasoning ? [{ ...BLOCK, signature: signatureOf(reply.reasoning) }] : [];
    return [
      ...halves(reply.reasoning).map((text) =>
        chatChunk({ content: "", reasoning: text, reasoning_details: [{ ...BLOCK, text, signature: "" }] }),
      ),
      chatChunk({ content: "", reasoning: null, reasoning_details: signed }),
      ...textChunks(reply),
      ...callChunks(reply),
      lastChunk(reply),
      { ...chatChunk({ content: "" }), usage },
    ];
  },
};
