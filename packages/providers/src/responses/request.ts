import type { JsonSchema, ModelRequest, ToolDefinition } from "@graph/runtime";
import type { FunctionTool, ResponseCreateParamsStreaming } from "openai/resources/responses/responses";
import type { Reasoning, ReasoningEffort } from "openai/resources/shared";
import { effortOf, withOptions } from "../common/content.ts";
import { type Dialect, isCommonFormat, looseSchema, strictSchema } from "../common/schema.ts";
import { responsesInput } from "./input.ts";

const DIALECT: Dialect = {
  allRequired: true,
  // `pattern` is left out: one with a lookaround gets the whole request refused.
  enforces: (keyword, value) =>
    /^(minimum|maximum|exclusiveMinimum|exclusiveMaximum|multipleOf|minItems|maxItems)$/.test(keyword) ||
    isCommonFormat(keyword, value),
};

export function responsesBody(request: ModelRequest, pinsTier: boolean): ResponseCreateParamsStreaming {
  const reasoning = reasoningOf(request);
  const body: Omit<ResponseCreateParamsStreaming, "stream"> = {
    model: request.model,
    instructions: request.system || undefined,
    input: responsesInput(request.messages, request.options?.store === true),
    max_output_tokens: request.maxTokens,
    temperature: request.temperature,
    tools: request.tools.length > 0 ? request.tools.map(functionTool) : undefined,
    text: request.output && { format: { type: "json_schema", name: "answer", ...fitted(request.output) } },
    reasoning,
    // The journal holds the conversation, so the vendor need not keep a copy.
    store: false,
    // Otherwise the project's settings choose, and may choose a tier at twice the price.
    service_tier: pinsTier ? "default" : undefined,
    // OpenAI sends this unasked. Other servers of the API need asking, and may refuse for a model that cannot reason.
    include: reasoning && ["reasoning.encrypted_content"],
  };
  return { ...withOptions(body, request.options), stream: true };
}

function functionTool({ name, description, input }: ToolDefinition): FunctionTool {
  const { schema, strict } = fitted(input);
  return { type: "function", name, description, parameters: schema, strict };
}

function fitted(schema: JsonSchema): { schema: JsonSchema; strict: boolean } {
  const strict = strictSchema(schema, DIALECT);
  return { schema: strict ?? looseSchema(schema), strict: strict !== undefined };
}

function reasoningOf(request: ModelRequest): Reasoning | undefined {
  const kind = request.facts?.thinking;
  if (kind === "none") return undefined;
  const asked = effortOf(request) as ReasoningEffort | undefined;
  const effort = asked === "none" && kind === "always" ? "low" : asked;
  return effort ? { effort, summary: request.thinking ? "auto" : undefined } : undefined;
}
