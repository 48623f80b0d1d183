import type {
  JSONOutputFormat,
  MessageCreateParamsStreaming,
  OutputConfig,
  ThinkingConfigParam,
} from "@anthropic-ai/sdk/resources/messages";
import { type ModelRequest, ProviderError } from "@graph/runtime";
import { systemWithSchema, withOptions } from "../common/content.ts";
import { type Dialect, isCommonFormat, looseSchema, strictSchema } from "../common/schema.ts";
import { anthropicMessages } from "./messages.ts";

const DIALECT: Dialect = {
  allRequired: false,
  enforces: (keyword, value) =>
    (keyword === "minItems" && (value === 0 || value === 1)) || isCommonFormat(keyword, value),
};

const SMALLEST_BUDGET = 1024;

/** Undefined if the answer has no schema, or one that cannot be strict. */
export function outputFormat({ output }: ModelRequest): JSONOutputFormat | undefined {
  const schema = output && strictSchema(output, DIALECT);
  return schema && { type: "json_schema", schema };
}

export function checkThinkingBudget({ thinking, maxTokens }: ModelRequest): void {
  if (typeof thinking !== "number" || thinking === 0) return;
  if (thinking >= SMALLEST_BUDGET && thinking < maxTokens) return;
  const message = `A thinking budget must be at least ${SMALLEST_BUDGET} and below max_tokens (${maxTokens}), not ${thinking}. Change one of them, or write thinking: true.`;
  throw new ProviderError("bad-request", message, { unbilled: true });
}

export function messagesBody(
  request: ModelRequest,
  format: JSONOutputFormat | undefined,
): MessageCreateParamsStreaming {
  // Thinking blocks are valid only with the tools that were declared before them, so disabled tools stay in the list.
  // None is strict: all strict tools share one grammar, whose size limit a modest set already exceeds.
  const tools = [...request.tools, ...(request.disabledTools ?? [])].map(({ name, description, input }) => ({
    name,
    description,
    input_schema: looseSchema(input),
  }));
  const system = format ? request.system : systemWithSchema(request);
  const effort = request.effort as OutputConfig["effort"];
  // The SDK no longer declares `temperature`, which older models still take.
  const body: Omit<MessageCreateParamsStreaming, "stream"> & { temperature?: number } = {
    model: request.model,
    max_tokens: request.maxTokens,
    system: system?.trim() ? system : undefined,
    messages: anthropicMessages(request.messages),
    temperature: request.temperature,
    tools: tools.length > 0 ? tools : undefined,
    tool_choice: tools.length > 0 && request.tools.length === 0 ? { type: "none" } : undefined,
    thinking: thinkingOf(request),
    output_config: effort || format ? { effort, format } : undefined,
  };
  return { ...withOptions(body, request.options), stream: true };
}

function thinkingOf({ thinking }: ModelRequest): ThinkingConfigParam | undefined {
  if (thinking === undefined) return undefined;
  if (!thinking) return { type: "disabled" };
  // Some models show none of their thinking unless asked.
  if (thinking === true) return { type: "adaptive", display: "summarized" };
  return { type: "enabled", budget_tokens: thinking };
}
