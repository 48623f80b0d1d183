import type { AssistantMessage, Attachment, Message, ModelRequest } from "@graph/runtime";
import { isObject, type JsonObject, mapTexts } from "@graph/spec/json";
import { withAttachmentTurns } from "../chat/turns.ts";
import { effortOf, neverBlank, systemWithSchema, textBeside } from "../common/content.ts";
import { wellFormed } from "../common/schema.ts";
import type { OpaqueData } from "./types.ts";

interface Part {
  type: string;
  providerOptions?: JsonObject | undefined;
  [field: string]: unknown;
}

/** The argument of `doStream`. `version` is the model's `specificationVersion`. */
export function callOptions(request: ModelRequest, version: string, withFormat: boolean): object {
  const { tools, disabledTools = [], output } = request;
  const declared = [...tools, ...disabledTools].map(({ name, description, input }) => ({
    type: "function",
    name,
    description,
    inputSchema: wellFormed({ properties: {}, ...input }),
  }));
  // Vendors refuse half a character, as text that was cut may end in.
  const { system, messages } = mapTexts(
    { system: systemWithSchema(request), messages: request.messages },
    (text) => text.replace(/\p{Surrogate}/gu, "\uFFFD"),
  );
  return {
    prompt: [
      ...(system ? [{ role: "system", content: system }] : []),
      ...withAttachmentTurns(messages).map((message) => promptMessage(message, version)),
    ],
    maxOutputTokens: request.maxTokens,
    temperature: request.temperature,
    reasoning: effortOf(request),
    providerOptions: request.options,
    ...(declared.length > 0 && { tools: declared }),
    ...(declared.length > 0 && tools.length === 0 && { toolChoice: { type: "none" } }),
    ...(withFormat && { responseFormat: { type: "json", schema: wellFormed(output) } }),
  };
}

function promptMessage(message: Message, version: string): { role: string; content: Part[] } {
  const { role } = message;
  if (role === "assistant") return { role, content: replyParts(message) };
  if (role === "tool") {
    const output = { type: message.isError ? "error-text" : "text", value: neverBlank(message.content) };
    return {
      role,
      content: [{ type: "tool-result", toolCallId: message.callId, toolName: message.name, output }],
    };
  }
  const files = (message.attachments ?? []).map((attachment) => filePart(attachment, version));
  return { role, content: [...files, ...textParts(files, message.content)] };
}

const textParts = (others: readonly unknown[], content: string): Part[] =>
  textBeside(others, content).map((text) => ({ type: "text", text }));

function filePart(attachment: Attachment, version: string): Part {
  const tagged =
    "url" in attachment
      ? { type: "url", url: new URL(attachment.url) }
      : { type: "data", data: attachment.data };
  const data = version === "v4" ? tagged : (tagged.url ?? tagged.data);
  return { type: "file", filename: attachment.name, mediaType: attachment.mediaType, data };
}

function replyParts({ content, toolCalls = [], parts }: AssistantMessage): Part[] {
  const plain = [
    ...textBeside(toolCalls, content).map((text) => ({ type: "text" as const, text })),
    ...toolCalls.map((call) => ({ ...call, type: "tool_call" as const })),
  ];
  const sent: Part[] = [];
  for (const part of parts ?? plain) {
    if (part.type === "text") sent.push({ type: "text", text: part.text });
    else if (part.type === "tool_call") {
      const input = isObject(part.args) ? part.args : {};
      sent.push({ type: "tool-call", toolCallId: part.id, toolName: part.name, input });
    } else {
      const { reasoning, providerOptions } = part.data as OpaqueData;
      const last = sent.at(-1);
      if (reasoning !== undefined) sent.push({ type: "reasoning", text: reasoning, providerOptions });
      else if (last) last.providerOptions = providerOptions;
    }
  }
  return sent;
}
