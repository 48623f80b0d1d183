import { toText } from "@graph/spec/json";
import type { ModelReplyEvent } from "../events.ts";
import type { Message, ReplyPart, ToolCall } from "../extensions/provider.ts";
import type { Records } from "../scheduler/records.ts";

export function textOf(parts: readonly ReplyPart[]): string {
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

export function toolCallsOf(parts: readonly ReplyPart[]): ToolCall[] {
  return parts.flatMap((part) =>
    part.type === "tool_call" ? { id: part.id, name: part.name, args: part.args } : [],
  );
}

export const toolCallKey = (reply: ModelReplyEvent, position: number): string =>
  `${reply.call}.${position + 1}`;

/**
 * A conversation as messages, from the records whose `call` starts with `prefix`. A reply and the results of
 * its tool calls are made together, so no history can hold one without the other.
 * Only `replayTo` gets its own opaque blocks back.
 */
export function transcript(records: Records, prefix: string, replayTo: string | undefined): Message[] {
  return records.all().flatMap((record): Message[] => {
    if (!record.call.startsWith(prefix)) return [];
    if (record.event === "prompt") {
      const { text: content, attachments } = record;
      return content === "" && !attachments
        ? []
        : [{ role: "user", content, ...(attachments && { attachments }) }];
    }
    if (record.event !== "model_reply") return [];

    const { parts, model } = record;
    const toolCalls = toolCallsOf(parts);
    const replays = model === replayTo && parts.some(({ type }) => type === "opaque");
    const results = toolCalls.map(({ id: callId, name }, position): Message => {
      const { value, attachments, error } = records.get("tool_result", toolCallKey(record, position)) ?? {
        error: { message: "The call was not made." },
      };
      return {
        role: "tool",
        callId,
        name,
        ...(error ? { content: error.message, isError: true } : { content: toText(value) }),
        ...(attachments && { attachments }),
      };
    });
    const reply: Message = {
      role: "assistant",
      content: textOf(parts),
      ...(toolCalls.length > 0 && { toolCalls }),
      ...(replays && { parts }),
    };
    return [reply, ...results];
  });
}
