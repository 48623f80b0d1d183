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
import { withFittingCalls } from "../common/tool-history.ts";

type MediaOrText = Extract<ContentBlockParam, { type: "text" | "image" | "document" }>;

export interface Turn {
  role: "user" | "assistant";
  content: ContentBlockParam[];
}

/** Ends the parts of a reply that the vendor paused. It is no block of the vendor's, and is not sent. */
export const PAUSE_MARK = { type: "pause_turn" } as const;

const YOUR_TURN = "It is your turn to reply.";

export function isThinking({ type }: ContentBlockParam): boolean {
  return type === "thinking" || type === "redacted_thinking";
}

/** Alternating turns, the user's first, so that all of a reply's tool results share one message. */
export function anthropicMessages(messages: readonly Message[]): Turn[] {
  const turns: Turn[] = messages[0]?.role === "user" ? [] : [{ role: "user", content: [textBlock("")] }];
  withFittingCalls(messages).forEach((message, at) => {
    const role = message.role === "assistant" ? "assistant" : "user";
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: blocksOf(message) });
    // A reply that ends the request is one to continue, which newer models refuse. The turn that is added here stays
    // once it has been answered, since the thinking of that answer is bound to it.
    const isAnswered = (messages[at + 1]?.role ?? "assistant") !== "assistant";
    if (message.role === "assistant" && !isAnswered && !isPaused(message))
      turns.push({ role: "user", content: [textBlock(YOUR_TURN)] });
  });
  return turns;
}

/** A journal from before the mark shows a pause only by ending in a call of the vendor's own tool. */
function isPaused({ parts }: AssistantMessage): boolean {
  const last = parts?.at(-1);
  const type = last?.type === "opaque" && isObject(last.data) ? last.data.type : undefined;
  return type === PAUSE_MARK.type || type === "server_tool_use";
}

export function withoutThinking(turns: readonly Turn[]): Turn[] {
  return turns.map((turn) => ({ ...turn, content: turn.content.filter((block) => !isThinking(block)) }));
}

function blocksOf(message: Message): ContentBlockParam[] {
  if (message.role === "assistant") return replyBlocks(message);
  if (message.role === "tool") {
    const { callId, attachments, isError } = message;
    const content = attachments?.length ? contentBlocks(message) : neverBlank(message.content);
    // A result that is marked as an error may hold only text.
    return [
      {
        type: "tool_result",
        tool_use_id: callId,
        content,
        is_error: attachments?.length ? undefined : isError,
      },
    ];
  }
  return contentBlocks(message);
}

function contentBlocks({ content, attachments = [] }: UserMessage | ToolMessage): MediaOrText[] {
  return [...attachments.map(attachmentBlock), ...textBeside(attachments, content).map(textBlock)];
}

function replyBlocks(message: AssistantMessage): ContentBlockParam[] {
  const { content, toolCalls = [], parts } = message;
  const calls = toolCalls.map((call): ReplyPart => ({ type: "tool_call", ...call }));
  const blocks = (parts ?? [{ type: "text", text: content }, ...calls]).flatMap(partBlocks);
  const last = blocks.at(-1);
  // A reply that is to be continued may not end in white space.
  if (last?.type === "text" && isPaused(message)) return blocks.with(-1, textBlock(last.text.trimEnd()));
  // A turn may be neither empty nor end in thinking.
  return last && !isThinking(last) ? blocks : [...blocks, textBlock("")];
}

function partBlocks(part: ReplyPart): ContentBlockParam[] {
  if (part.type === "opaque")
    return isObject(part.data) && part.data.type === PAUSE_MARK.type
      ? []
      : [part.data as unknown as ContentBlockParam];
  if (part.type === "text") return part.text.trim() ? [textBlock(part.text)] : [];
  return [{ type: "tool_use", id: part.id, name: part.name, input: isObject(part.args) ? part.args : {} }];
}

function textBlock(text: string): MediaOrText {
  return { type: "text", text: neverBlank(text) };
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
