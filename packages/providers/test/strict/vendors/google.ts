import { chat, chatChunk } from "../chat.ts";
import { callsOf, halves, must, onlyKeys, type Protocol, usageOf, type Wire } from "../protocol.ts";
import { checkBasics, checkParts, reasoningTokens, signatureOf, textChunks } from "./shared.ts";

const SCHEMA_KEYS =
  "type format title description nullable enum items properties required anyOf default minItems maxItems minimum maximum minLength maxLength pattern";

function checkSchema(schema: Wire): void {
  onlyKeys(schema, SCHEMA_KEYS);
  if (schema.anyOf) {
    onlyKeys(schema, "anyOf");
    for (const variant of schema.anyOf) checkSchema(variant);
    return;
  }
  must(
    ["string", "number", "integer", "boolean", "array", "object"].includes(schema.type),
    `Invalid type: ${schema.type}`,
  );
  must(!schema.format || ["enum", "date-time"].includes(schema.format), "Unsupported format");
  must(!schema.enum || schema.type === "string", "enum: only allowed for STRING type");
  must(
    schema.enum?.every((value: Wire) => value && typeof value === "string") ?? true,
    "enum: cannot be empty",
  );
  must(schema.type !== "array" || schema.items, "items: missing field");
  must(!schema.properties || Object.keys(schema.properties).length > 0, "properties: should be non-empty");
  for (const name of schema.required ?? [])
    must(schema.properties?.[name], "required: property is not defined");
  for (const child of [...Object.values(schema.properties ?? {}), ...(schema.items ? [schema.items] : [])])
    checkSchema(child);
}

export function checkGeminiTools(body: Wire): void {
  for (const { function: tool } of body.tools ?? []) if (tool.parameters) checkSchema(tool.parameters);
}

/**
 * Gemini 3. Signatures, their placeholder and the settings for thinking are from Google's pages "Thought signatures"
 * and "OpenAI compatibility". The schema's keywords, the order of turns, the `file` part and the shape of the stream
 * are from its refusals and replies as users have published them.
 */
export const google: Protocol = {
  ...chat,
  refusal: (message) => ({
    status: 400,
    body: [{ error: { code: 400, message, status: "INVALID_ARGUMENT" } }],
  }),

  check(body) {
    onlyKeys(
      body,
      "model messages max_tokens temperature tools tool_choice response_format stream stream_options reasoning_effort extra_body",
    );
    must(
      !body.reasoning_effort || !body.extra_body?.google?.thinking_config,
      "Expected one of reasoning_effort or thinking_config",
    );
    must(!body.tools || !body.response_format, "Function calling with a JSON response is unsupported");
    checkBasics(body);
    checkParts(body, "text image_url input_audio");
    checkGeminiTools(body);
    const turns = body.messages.filter(({ role }: Wire) => role !== "system");
    must(
      turns.length > 0 && turns.at(-1).role !== "assistant",
      "Requests ending with a model turn are not supported",
    );
    const current = turns.findLastIndex(({ role }: Wire) => role === "user");
    for (const [position, { tool_calls: [call] = [] }] of turns.entries()) {
      if (!call) continue;
      must(
        /user|tool/.test(turns[position - 1]?.role),
        "A function call turn must come after a user turn or a function response",
      );
      const signature = call.extra_content?.google?.thought_signature;
      must(signature || position < current, "Function call is missing a thought_signature");
      const valid = [undefined, "skip_thought_signature_validator", signatureOf(call.function.name)];
      must(valid.includes(signature), "Corrupted thought signature");
    }
  },

  events(reply, body) {
    const { input, cached, output } = usageOf(reply);
    const thoughts = body.extra_body?.google?.thinking_config?.include_thoughts
      ? halves(reply.reasoning)
      : [];
    // Calls come whole, with no number and an empty id, and the reason after them is "stop".
    const calls = callsOf(reply).map(({ name, text }, position) => ({
      id: "",
      type: "function",
      function: { name, arguments: text },
      ...(position === 0 && { extra_content: { google: { thought_signature: signatureOf(name) } } }),
    }));
    const usage = {
      prompt_tokens: input,
      prompt_tokens_details: { cached_tokens: cached },
      completion_tokens: output - reasoningTokens(reply, output),
      total_tokens: input + output,
    };
    return [
      ...thoughts.map((text, position) =>
        chatChunk({
          content: position === 0 ? `<thought>${text}` : text,
          extra_content: { google: { thought: true } },
        }),
      ),
      ...(thoughts.length > 0
        ? [chatChunk({ content: `</thought>${reply.text ?? ""}` })]
        : textChunks(reply)),
      ...calls.map((call) => chatChunk({ tool_calls: [call] })),
      { ...chatChunk({}, reply.stop ?? "stop"), ...(body.stream_options?.include_usage && { usage }) },
    ];
  },
};
