import type { AssistantMessage, Attachment, Message, ModelRequest, UserMessage } from "@graph/runtime";
import { isObject } from "@graph/spec/json";
import type {
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import { audioFormat, isImage, pdfFile, urlOf } from "../common/attachments.ts";
import { effortOf, neverBlank, systemWithSchema, textBeside, withOptions } from "../common/content.ts";
import { looseSchema } from "../common/schema.ts";
import type { ChatQuirks } from "./quirks.ts";

export function chatBody(
  request: ModelRequest,
  quirks: ChatQuirks,
  withFormat: boolean,
): ChatCompletionCreateParamsStreaming {
  // A grammar shapes the answer without telling the model what the fields mean, so the prompt always does.
  const system = systemWithSchema(request);
  const messages = withAttachmentTurns(request.messages).map(chatMessage);
  const tools = request.tools.map(({ name, description, input }) => ({
    type: "function" as const,
    function: { name, description, parameters: looseSchema(input) },
  }));
  const body: Omit<ChatCompletionCreateParamsStreaming, "stream"> = {
    model: request.model,
    messages: system ? [{ role: "system", content: system }, ...messages] : messages,
    [quirks.maxTokensField]: request.maxTokens,
    temperature: request.temperature,
    tools: tools.length > 0 ? tools : undefined,
    response_format: withFormat
      ? { type: "json_schema", json_schema: { name: "answer", schema: request.output } }
      : undefined,
    stream_options: quirks.streamOptions ? { include_usage: true } : undefined,
    ...thinkingFields(request, quirks),
  };
  return { ...withOptions(body, request.options), stream: true };
}

function thinkingFields(request: ModelRequest, { thinkingField }: ChatQuirks): object {
  if (thinkingField === "reasoning_effort") return { reasoning_effort: effortOf(request) };
  const { effort, thinking } = request;
  return {
    reasoning_effort: effort,
    chat_template_kwargs: thinking === undefined ? undefined : { enable_thinking: Boolean(thinking) },
  };
}

/**
 * A tool's message holds only text, and a reply's tool results must be adjacent. So their attachments go in a user turn
 * after the last.
 */
export function withAttachmentTurns(messages: readonly Message[]): Message[] {
  const held: Attachment[] = [];
  return messages.flatMap((message, position): Message[] => {
    if (message.role !== "tool") return [message];
    const labels = (message.attachments ?? []).map(
      (each) => `[Attachment ${held.push(each)} of the next message]`,
    );
    const result = { ...message, content: [message.content, ...labels].filter(Boolean).join("\n") };
    if (held.length === 0 || messages[position + 1]?.role === "tool") return [result];
    const content = "These attachments are part of the tool results above.";
    return [result, { role: "user", content, attachments: held.splice(0) }];
  });
}

function chatMessage(message: Message): ChatCompletionMessageParam {
  if (message.role === "user" && message.isSystem) return { role: "system", content: message.content };
  if (message.role === "user") return { role: "user", content: userContent(message) };
  if (message.role === "assistant") return assistantMessage(message);
  return { role: "tool", tool_call_id: message.callId, content: neverBlank(message.content) };
}

function assistantMessage({
  content,
  toolCalls = [],
  parts = [],
}: AssistantMessage): ChatCompletionMessageParam {
  if (toolCalls.length === 0) return { role: "assistant", content: neverBlank(content) };
  const reasoning = parts.find((part) => part.type === "opaque")?.data;
  return {
    ...(isObject(reasoning) && reasoning),
    role: "assistant",
    content,
    tool_calls: toolCalls.map(({ id, name, args }) => ({
      type: "function",
      id,
      // Servers parse these to fill their template, and refuse the history if they are not JSON.
      function: { name, arguments: JSON.stringify(isObject(args) ? args : {}) },
    })),
  };
}

function userContent({ content, attachments = [] }: UserMessage): string | ChatCompletionContentPart[] {
  if (attachments.length === 0) return neverBlank(content);
  const texts = textBeside(attachments, content).map((text) => ({ type: "text" as const, text }));
  return [...attachments.map(attachmentPart), ...texts];
}

function attachmentPart(attachment: Attachment): ChatCompletionContentPart {
  if (isImage(attachment)) return { type: "image_url", image_url: { url: urlOf(attachment) } };
  const format = audioFormat(attachment);
  if (format && "data" in attachment)
    return { type: "input_audio", input_audio: { data: attachment.data, format } };
  return { type: "file", file: pdfFile(attachment) };
}
