import type { Base64ImageSource, ContentBlockParam } from "@anthropic-ai/sdk/resources/messages";
import type {
  AssistantMessage,
  Attachment,
  Message,
  ReplyPart,
  ToolMessage,
  UserMessage,
} from "@graph/runtime";
import { isObject } from "@graph/spec/json";
import { isImage } from "../common/attachments.ts";
import { neverBlank, textBeside } from "../common/content.ts";

type MediaOrText = Extract<ContentBlockParam, { type: "text" | "image" | "document" }>;

interface Turn {
  role: "user" | "assistant";
  content: ContentBlockParam[];
}

/** Alternating turns, the user's first, so that all of a reply's tool results share one message. */
export function anthropicMessages(messages: readonly Message[]): Turn[] {
  const turns: Turn[] = messages[0]?.role === "user" ? [] : [{ role: "user", content: [textBlock("")] }];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: blocksOf(message) });
  }
  return turns;
}

function blocksOf(message: Message): ContentBlockParam[] {
  if (message.role === "assistant") return replyBlocks(message);
  if (message.role === "tool") {
    const { callId, attachments, isError } = message;
    const content = attachments?.length ? contentBlocks(message) : neverBlank(message.content);
    return [{ type: "tool_result", tool_use_id: safeId(callId), content, is_error: isError }];
  }
  return contentBlocks(message);
}

function contentBlocks({ content, attachments = [] }: UserMessage | ToolMessage): MediaOrText[] {
  return [...attachments.map(attachmentBlock), ...textBeside(attachments, content).map(textBlock)];
}

function replyBlocks({ content, toolCalls = [], parts }: AssistantMessage): ContentBlockParam[] {
  const calls = toolCalls.map((call): ReplyPart => ({ type: "tool_call", ...call }));
  const blocks = (parts ?? [{ type: "text", text: content }, ...calls]).flatMap(partBlocks);
  const last = blocks.at(-1);
  // A turn may be neither empty nor end in thinking.
  return last && !last.type.endsWith("thinking") ? blocks : [...blocks, textBlock("")];
}

function partBlocks(part: ReplyPart): ContentBlockParam[] {
  if (part.type === "opaque") return [part.data as unknown as ContentBlockParam];
  if (part.type === "text") return part.text.trim() ? [textBlock(part.text)] : [];
  return [
    { type: "tool_use", id: safeId(part.id), name: part.name, input: isObject(part.args) ? part.args : {} },
  ];
}

function textBlock(text: string): MediaOrText {
  return { type: "text", text: neverBlank(text) };
}

/** After a fallback, the history holds ids that another vendor made up, with characters that this one refuses. */
function safeId(id: string): string {
  return id.replace(/[^\w-]/g, (character) => `_${character.charCodeAt(0).toString(16)}`);
}

function attachmentBlock(attachment: Attachment): MediaOrText {
  if ("url" in attachment) {
    const source = { type: "url" as const, url: attachment.url };
    return isImage(attachment)
      ? { type: "image", source }
      : { type: "document", source, title: attachment.name };
  }
  const { data, mediaType, name } = attachment;
  if (!isImage(attachment)) {
    return { type: "document", source: { type: "base64", media_type: "application/pdf", data }, title: name };
  }
  return { type: "image", source: { type: "base64", media_type: mediaType, data } as Base64ImageSource };
}
