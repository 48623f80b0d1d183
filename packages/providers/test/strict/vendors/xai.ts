import { chat, chatChunk } from "../chat.ts";
import { halves, must, onlyKeys, type Protocol, usageOf } from "../protocol.ts";
import { callChunks, checkBasics, checkParts, lastChunk, reasoningTokens, textChunks } from "./shared.ts";

/**
 * xAI, with a model that reasons and takes no effort, as most do. The fields and the usage are from the AI SDK's package
 * for it, and the refusal of an effort from xAI's guide to reasoning, as users have quoted it.
 */
export const xai: Protocol = {
  ...chat,
  refusal: (error) => ({ status: 400, body: { code: "Client specified an invalid argument", error } }),

  check(body) {
    must(!body.reasoning_effort, `Model ${body.model} does not support parameter reasoningEffort.`);
    onlyKeys(
      body,
      "model messages max_completion_tokens temperature seed tools tool_choice response_format stream stream_options",
    );
    checkBasics(body);
    checkParts(body, "text image_url");
  },

  events(reply, body) {
    const { input, cached, output } = usageOf(reply);
    const reasoning = reasoningTokens(reply, output);
    const usage = {
      prompt_tokens: input,
      prompt_tokens_details: { cached_tokens: cached },
      completion_tokens: output - reasoning,
      completion_tokens_details: { reasoning_tokens: reasoning },
      total_tokens: input + output,
    };
    return [
      ...halves(reply.reasoning).map((text) => chatChunk({ reasoning_content: text })),
      ...textChunks(reply),
      ...callChunks(reply),
      lastChunk(reply),
      ...(body.stream_options?.include_usage ? [{ choices: [], usage, service_tier: "default" }] : []),
    ];
  },
};
