import { chat, chatChunk } from "../chat.ts";
import { callsOf, halves, must, onlyKeys, type Protocol, usageOf, type Wire } from "../protocol.ts";
import { checkBasics, checkParts, lastChunk, textChunks } from "./shared.ts";

/**
 * Ollama. The fields are from its page "OpenAI compatibility", and the efforts and images from `openai/openai.go`.
 * Ollama passes over a field that it does not know. That would hide a lost setting, so here it is refused.
 */
export const ollama: Protocol = {
  ...chat,

  check(body) {
    onlyKeys(
      body,
      "model messages max_tokens temperature top_p seed stop tools response_format stream stream_options reasoning_effort",
    );
    checkBasics(body);
    checkParts(body, "text image_url");
    must(
      [undefined, "none", "low", "medium", "high"].includes(body.reasoning_effort),
      `invalid reasoning value: '${body.reasoning_effort}'`,
    );
    for (const { image_url: image } of body.messages.flatMap(({ content }: Wire) => content))
      must(!image || /^data:image\/(jpe?g|png|webp);base64,/.test(image.url), "invalid image input");
  },

  events(reply, body) {
    const { input, cached, output } = usageOf(reply);
    const usage = {
      prompt_tokens: input,
      prompt_tokens_details: { cached_tokens: cached },
      completion_tokens: output,
      total_tokens: input + output,
    };
    // Each call comes whole.
    const calls = callsOf(reply).map(({ id, name, text }, index) =>
      chatChunk({ content: "", tool_calls: [{ id, index, function: { name, arguments: text } }] }),
    );
    return [
      ...halves(reply.reasoning).map((reasoning) => chatChunk({ content: "", reasoning })),
      ...textChunks(reply),
      ...calls,
      lastChunk(reply),
      ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
    ].map((chunk) => ({ ...chunk, system_fingerprint: "fp_ollama" }));
  },
};
