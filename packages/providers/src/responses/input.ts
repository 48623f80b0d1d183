import type { AssistantMessage, Attachment, Message, ToolMessage, UserMessage } from "@graph/runtime";
import { toText } from "@graph/spec/json";
import type {
  ResponseInputContent,
  ResponseInputItem,
  ResponseOutputItem,
} from "openai/resources/responses/responses";
import { isImage, pdfFile, urlOf } from "../common/attachments.ts";
import { neverBlank, textBeside } from "../common/content.ts";
import { withFittingCalls } from "../common/tool-history.ts";

/** The API refuses a longer result, whatever the model's context. */
const LONGEST_OUTPUT = 10_485_760;
const CUT_NOTE = "\n[The rest is left out: it is too long to send.]";

/** `stored` says that the vendor keeps responses, and so can look up a reasoning item by its id. */
export function responsesInput(messages: readonly Message[], stored: boolean): ResponseInputItem[] {
  return withFittingCalls(messages).flatMap((message): ResponseInputItem[] => {
    if (message.role === "user") return [{ role: "user", content: contentOf(message) }];
    if (message.role === "tool") {
      return [
        { type: "function_call_output", call_id: message.callId, output: contentOf(shortened(message)) },
      ];
    }
    const items = replayedItems(message, stored);
    return items.length > 0 ? items : plainItems(message);
  });
}

function shortened(message: ToolMessage): ToolMessage {
  if (message.content.length <= LONGEST_OUTPUT) return message;
  return { ...message, content: message.content.slice(0, LONGEST_OUTPUT - CUT_NOTE.length) + CUT_NOTE };
}

function contentOf({
  content,
  attachments = [],
}: UserMessage | ToolMessage): string | ResponseInputContent[] {
  if (attachments.length === 0) return neverBlank(content);
  const texts = textBeside(attachments, content).map((text) => ({ type: "input_text" as const, text }));
  return [...attachments.map(attachmentPart), ...texts];
}

function attachmentPart(attachment: Attachment): ResponseInputContent {
  if (isImage(attachment)) return { type: "input_image", image_url: urlOf(attachment), detail: "auto" };
  return {
    type: "input_file",
    ...("url" in attachment ? { file_url: attachment.url } : pdfFile(attachment)),
  };
}

/** The reply's items as the vendor sent them. The reader keeps all or none, so these include its text and tool calls. */
function replayedItems({ parts = [] }: AssistantMessage, stored: boolean): ResponseInputItem[] {
  const all = parts
    .filter((part) => part.type === "opaque")
    .map(({ data }) => data as unknown as ResponseOutputItem);
  // The API refuses a reasoning item that no other item follows.
  const items = all.slice(0, all.findLastIndex((item) => item.type !== "reasoning") + 1);
  if (stored || !items.some(isEmptyReasoning)) return items as ResponseInputItem[];
  // An item's id ties it to the reasoning before it, so the ids go when the reasoning does.
  const kept = items.filter((item) => item.type !== "reasoning");
  return kept.map(({ id, ...item }) => item as ResponseInputItem);
}

function isEmptyReasoning(item: ResponseOutputItem): boolean {
  return item.type === "reasoning" && !item.encrypted_content && !item.content?.length;
}

function plainItems({ content, toolCalls = [] }: AssistantMessage): ResponseInputItem[] {
  const calls = toolCalls.map(
    ({ id, name, args }): ResponseInputItem => ({
      type: "function_call",
      call_id: id,
      name,
      arguments: toText(args),
    }),
  );
  return [
    ...textBeside(calls, content).map((text) => ({ role: "assistant" as const, content: text })),
    ...calls,
  ];
}
