import { chat, chatChunk } from "../chat.ts";
import { halves, must, onlyKeys, type Protocol, usageOf } from "../protocol.ts";
import {
  callChunks,
  checkBasics,
  checkParts,
  lastChunk,
  reasoningTokens,
  repliesIn,
  textChunks,
} from "./shared.ts";

/**
 * DeepSeek, which thinks unless it is told not to. From its guide "Thinking Mode", and from the AI SDK's package for it.
 * That a reply without reasoning needs the field too is from its refusals as users have published them.
 */
export const deepseek: Protocol = {
  ...chat,

  check(body) {
    onlyKeys(
      body,
      "model messages max_tokens temperature tools tool_choice response_format stream stream_options reasoning_effort thinking",
    );
    checkBasics(body);
    checkParts(body, body.model.includes("vision") ? "text image_url" : "text");
    must(body.messages.at(-1).role !== "assistant", "The last message must be a user's or a tool's");
    if (body.response_format) {
      must(body.response_format.type === "json_object", "This response_format type is unavailable now");
      must(/json/i.test(JSON.stringify(body.messages)), "The prompt must contain the word 'json'");
    }
    if (!body.tools || body.thinking?.type === "disabled") return;
    for (const { reasoning_content: reasoning } of repliesIn(body))
      must(typeof reasoning === "string", "The reasoning_content in the thinking mode must be passed back");
  },

  events(reply) {
    const { input, cached, output } = usageOf(reply);
    const usage = {
      prompt_tokens: input,
      prompt_cache_hit_tokens: cached,
      prompt_cache_miss_tokens: input - cached,
      completion_tokens: output,
      completion_tokens_details: { reasoning_tokens: reasoningTokens(reply, output) },
      total_tokens: input + output,
    };
    return [
      chatChunk({ role: "assistant", content: null, reasoning_content: "" }),
      ...halves(reply.reasoning).map((text) => chatChunk({ content: null, reasoning_content: text })),
      ...textChunks(reply),
      ...callChunks(reply),
      { ...lastChunk(reply), usage },
    ];
  },
};
