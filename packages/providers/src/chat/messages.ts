import type { AssistantMessage, Attachment, Message, ToolCall, UserMessage } from "@graph/runtime";
import { isObject, type JsonObject } from "@graph/spec/json";
import type { ChatQuirks } from "@graph/spec/plan";
import { audioFormat, isImage, pdfFile, urlOf } from "../common/attachments.ts";
import { neverBlank, textBeside } from "../common/content.ts";
import { type Kept, keptOf } from "./kept.ts";

/** Google documents this value for calls that Gemini did not make. */
const NO_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

/** What the server demands of every reply in the conversation, whichever model wrote it. */
interface Demands {
  reasoning: boolean;
  signature: boolean;
}

export function chatMessages(turns: readonly Message[], quirks: ChatQuirks, hasTools: boolean): object[] {
  const kept = turns.map((turn) => (turn.role === "assistant" ? keptOf(turn, quirks, hasTools) : {}));
  // A server that has no quirks set shows what it is by what it attached to its own replies.
  const demands: Demands = {
    reasoning:
      quirks.returnReasoning === "always" ||
      (hasTools && kept.some((each) => each.reasoning_content !== undefined)),
    signature: quirks.thoughtSignatures || kept.some((each) => each.calls?.some(isSigned)),
  };
  return turns.map((turn, position) => {
    if (turn.role === "assistant") return assistantMessage(turn, kept[position] ?? {}, demands);
    if (turn.role === "user")
      return turn.isSystem
        ? { role: "system", content: neverBlank(turn.content) }
        : { role: "user", content: userContent(turn, quirks) };
    const name = quirks.strictTurns ? turn.name : undefined;
    return { role: "tool", tool_call_id: turn.callId, name, content: neverBlank(turn.content) };
  });
}

function isSigned({ extra_content: extra }: JsonObject): boolean {
  return isObject(extra) && isObject(extra.google) && Boolean(extra.google.thought_signature);
}

function assistantMessage(
  { content, toolCalls = [] }: AssistantMessage,
  { calls = [], thinking_chunk: chunk, tagged, ...fields }: Kept,
  demands: Demands,
): object {
  const texts = textBeside(toolCalls, content);
  const thoughts = tagged === undefined ? "" : `<think>${tagged}</think>\n\n`;
  // Of calls that were made together, Gemini signs only the first.
  const unsigned = demands.signature && !isSigned(calls[0] ?? {});
  const chatCalls = toolCalls.map((call, position) => ({
    ...calls[position],
    ...(unsigned && position === 0 && { extra_content: NO_SIGNATURE }),
    ...chatCall(call),
  }));
  return {
    ...(demands.reasoning && { reasoning_content: "" }),
    ...fields,
    role: "assistant",
    content: chunk ? [chunk, ...texts.map(textPart)] : thoughts + texts.join(""),
    tool_calls: chatCalls.length > 0 ? chatCalls : undefined,
  };
}

function chatCall({ id, name, args }: ToolCall): object {
  // Servers parse these to fill their template, and refuse the history if they are not JSON.
  const text = JSON.stringify(isObject(args) ? args : {});
  return { type: "function", id, function: { name, arguments: text } };
}

function textPart(text: string): object {
  return { type: "text", text };
}

function userContent({ content, attachments = [] }: UserMessage, quirks: ChatQuirks): string | object[] {
  if (attachments.length === 0) return neverBlank(content);
  return [
    ...attachments.map((each) => attachmentPart(each, quirks)),
    ...textBeside(attachments, content).map(textPart),
  ];
}

function attachmentPart(attachment: Attachment, { pdfPart }: ChatQuirks): object {
  const format = audioFormat(attachment);
  if (format && "data" in attachment)
    return { type: "input_audio", input_audio: { data: attachment.data, format } };
  if (isImage(attachment) || pdfPart === "image_url")
    return { type: "image_url", image_url: { url: urlOf(attachment) } };
  if (pdfPart === "document_url") return { type: "document_url", document_url: urlOf(attachment) };
  return { type: "file", file: pdfFile(attachment) };
}
