import type { JsonSchema, ModelRequest, ToolDefinition } from "@graph/runtime";
import type { ChatQuirks } from "@graph/spec/plan";
import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import { systemWithSchema, withOptions } from "../common/content.ts";
import { looseSchema, wellFormed } from "../common/schema.ts";
import { chatMessages } from "./messages.ts";
import { openApiSchema } from "./openapi-schema.ts";
import { thinkingFields } from "./thinking.ts";
import { arrangeTurns } from "./turns.ts";

const CACHE_MARK = { type: "ephemeral" };

export function chatBody(
  request: ModelRequest,
  quirks: ChatQuirks,
  withFormat: boolean,
): ChatCompletionCreateParamsStreaming {
  const { tools, disabledTools = [], options, maxPrice } = request;
  // A grammar shapes the answer without telling the model what the fields mean, so the prompt always does.
  const { system, turns } = arrangeTurns(systemWithSchema(request), request.messages, quirks);
  const declared = tools.length === 0 && quirks.declareTools ? disabledTools : tools;
  const caches = quirks.cacheControl && request.cache && options?.cache_control === undefined;
  // The request's own mark is at its end, so this one lets other conversations share the system prompt.
  const content = caches ? [{ type: "text", text: system, cache_control: CACHE_MARK }] : system;
  const messages = chatMessages(turns, quirks, declared.length > 0);
  const body = {
    model: request.model,
    messages: [
      ...(system ? [{ role: "system", content }] : []),
      ...(caches ? withMarkedExamples(messages, request) : messages),
    ],
    [quirks.maxTokensField]: request.maxTokens,
    temperature: request.temperature,
    tools: declared.length > 0 ? declared.map((tool) => chatTool(tool, quirks)) : undefined,
    tool_choice: declared.length > tools.length ? "none" : undefined,
    response_format: withFormat ? responseFormat(request, quirks) : undefined,
    stream_options: quirks.streamOptions ? { include_usage: true } : undefined,
    cache_control: caches && request.cache === true ? CACHE_MARK : undefined,
    provider: maxPrice && { max_price: { prompt: maxPrice.input, completion: maxPrice.output } },
    ...thinkingFields(request, quirks),
  };
  // Vendors add fields and parts that the SDK's types lack.
  return { ...withOptions(body, options), stream: true } as ChatCompletionCreateParamsStreaming;
}

function withMarkedExamples(
  messages: readonly { role?: string; content?: unknown }[],
  { examples = 0 }: ModelRequest,
): object[] {
  const last = messages.filter(({ role }) => role === "assistant")[examples - 1];
  return messages.map((message) =>
    message === last && typeof message.content === "string"
      ? { ...message, content: [{ type: "text", text: message.content, cache_control: CACHE_MARK }] }
      : message,
  );
}

function responseFormat({ output }: ModelRequest, quirks: ChatQuirks): object {
  if (quirks.responseFormat === "json_object") return { type: "json_object" };
  return { type: "json_schema", json_schema: { name: "answer", schema: wellFormed(output) } };
}

function chatTool({ name, description, input }: ToolDefinition, { toolSchemas }: ChatQuirks): object {
  const parameters = toolSchemas === "openapi" ? openApiSchema(looseSchema(input)) : jsonSchema(input);
  return { type: "function", function: { name, description, parameters } };
}

/** Groq refuses `required` beside no properties. */
function jsonSchema(input: JsonSchema): JsonSchema {
  const schema = looseSchema(input);
  return Object.keys(schema.properties ?? {}).length > 0 ? schema : { ...schema, required: undefined };
}
