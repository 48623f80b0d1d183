import { chat, chatChunk } from "../chat.ts";
import { halves, must, onlyKeys, type Protocol, type Wire } from "../protocol.ts";
import { checkBasics, checkParts, repliesIn } from "./shared.ts";

/** The efforts that a model takes. One that is not listed takes any of Groq's, and images too. */
const EFFORTS: Record<string, string[]> = {
  "llama-3.3-70b-versatile": [],
  "qwen/qwen3-32b": ["none", "default"],
  "openai/gpt-oss-20b": ["low", "medium", "high"],
};

/**
 * Groq. The fields and `x_groq` are from the types in groq-typescript. The efforts of each model, and what it says of
 * an image or a format, are from its refusals as users have published them.
 */
export const groq: Protocol = {
  ...chat,

  check(body) {
    onlyKeys(
      body,
      "model messages max_completion_tokens temperature seed tools tool_choice response_format stream reasoning_effort",
    );
    checkBasics(body);
    checkParts(body, "text image_url");
    must(body.response_format?.type !== "json_schema", "response_format does not support streaming");
    for (const reply of repliesIn(body)) onlyKeys(reply, "role content tool_calls reasoning");
    for (const { parameters } of (body.tools ?? []).map((tool: Wire) => tool.function))
      must(
        !parameters.required || Object.keys(parameters.properties).length > 0,
        "'required' needs properties",
      );
    const efforts = EFFORTS[body.model] ?? ["none", "default", "low", "medium", "high"];
    must(
      !body.reasoning_effort || efforts.includes(body.reasoning_effort),
      `\`reasoning_effort\` ${efforts.length > 0 ? `must be one of ${efforts.join(", ")}` : "is not supported with this model"}`,
    );
    for (const [position, { content }] of body.messages.entries())
      must(!EFFORTS[body.model] || !Array.isArray(content), `messages[${position}].content must be a string`);
  },

  events(reply, body) {
    const asked = { ...body, stream_options: { include_usage: true } };
    const events = chat.events({ ...reply, reasoning: undefined }, asked);
    const { usage } = events.pop();
    const thoughts = halves(reply.reasoning).map((reasoning) => chatChunk({ reasoning }));
    return [...thoughts, ...events.with(-1, { ...events.at(-1), x_groq: { usage } })];
  },
};
