import type { JSONOutputFormat, MessageCreateParamsStreaming } from "@anthropic-ai/sdk/resources/messages";
import type { ModelRequest } from "@graph/runtime";
import { systemWithSchema, withOptions } from "../common/content.ts";
import { type Dialect, isCommonFormat, looseSchema, strictSchema } from "../common/schema.ts";
import { withCacheMarks } from "./cache.ts";
import { anthropicMessages, withoutThinking } from "./messages.ts";
import { thinkingSettings } from "./thinking.ts";

const DIALECT: Dialect = {
  allRequired: false,
  enforces: (keyword, value) =>
    (keyword === "minItems" && (value === 0 || value === 1)) || isCommonFormat(keyword, value),
};

/** Undefined if the answer has no schema, or one that cannot be strict. */
export function outputFormat({ output }: ModelRequest): JSONOutputFormat | undefined {
  const schema = output && strictSchema(output, DIALECT);
  return schema && { type: "json_schema", schema };
}

export function messagesBody(
  request: ModelRequest,
  format: JSONOutputFormat | undefined,
  keepsThinking: boolean,
): MessageCreateParamsStreaming {
  // Thinking blocks are valid only with the tools that were declared before them, so disabled tools stay in the list.
  // None is strict: all strict tools share one grammar, whose size limit a modest set already exceeds.
  const tools = [...request.tools, ...(request.disabledTools ?? [])].map(({ name, description, input }) => ({
    name,
    description,
    input_schema: looseSchema(input),
  }));
  const system = format ? request.system : systemWithSchema(request);
  const turns = anthropicMessages(request.messages);
  const kept = keepsThinking ? turns : withoutThinking(turns);
  const { thinking, effort, temperature } = thinkingSettings(request, kept);
  const prompt = {
    tools: tools.length > 0 ? tools : undefined,
    system: system?.trim() ? system : undefined,
    messages: thinking?.type === "disabled" ? withoutThinking(kept) : kept,
  };
  // The SDK no longer declares `temperature`, which older models still take.
  const body: Omit<MessageCreateParamsStreaming, "stream"> & { temperature?: number } = {
    model: request.model,
    max_tokens: request.maxTokens,
    ...withCacheMarks(prompt, request),
    temperature,
    tool_choice: tools.length > 0 && request.tools.length === 0 ? { type: "none" } : undefined,
    thinking,
    output_config: effort || format ? { effort, format } : undefined,
  };
  return { ...withOptions(body, request.options), stream: true };
}
