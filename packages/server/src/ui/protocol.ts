import type { Media, RunStatus } from "@graph/runtime";
import type { Json } from "@graph/spec/json";

// The part of the AI SDK's protocol that Graph speaks. Versions 6 and 7 of `ai` agree on it.

export interface ChatMetadata {
  run: string;
  status: RunStatus;
  /** Why it failed, in words that the end user may read. */
  error?: string;
}

export type Chunk =
  | { type: "start"; messageId: string; messageMetadata: ChatMetadata }
  | { type: "message-metadata"; messageMetadata: ChatMetadata }
  | { type: "finish"; finishReason: "stop" | "tool-calls" | "other" }
  | { type: "error"; errorText: string }
  | { type: "start-step" | "finish-step" }
  | { type: "text-start" | "text-end"; id: string }
  | { type: "text-delta"; id: string; delta: string }
  | { type: "data-media"; data: Media }
  | { type: "file"; url: string; mediaType: string }
  | { type: "tool-input-available"; toolCallId: string; toolName: string; input: Json }
  | { type: "tool-approval-request"; toolCallId: string; approvalId: string }
  | { type: "tool-output-available"; toolCallId: string; output: Json }
  | { type: "tool-output-error"; toolCallId: string; errorText: string }
  | { type: "tool-output-denied"; toolCallId: string };

type ToolState =
  | { state: "input-available" }
  | { state: "approval-requested"; approval: { id: string } }
  | { state: "output-available"; output: unknown }
  | { state: "output-error"; errorText: string }
  | { state: "output-denied"; approval: { id: string; approved: false } };

type Part =
  | { type: "step-start" }
  | { type: "text"; text: string; state?: "done" }
  | { type: "file"; url: string; mediaType: string; filename?: string }
  | { type: "data-media"; data: Media }
  | ({ type: `tool-${string}`; toolCallId: string; input: unknown } & ToolState);

/** It fits the AI SDK's `UIMessage`. */
export interface UiMessage {
  id: string;
  role: "user" | "assistant";
  parts: Part[];
  metadata?: ChatMetadata;
}

function stateAfter(chunk: Extract<Chunk, { toolCallId: string }>): ToolState {
  const id = chunk.toolCallId;
  if (chunk.type === "tool-input-available") return { state: "input-available" };
  if (chunk.type === "tool-approval-request") return { state: "approval-requested", approval: { id } };
  if (chunk.type === "tool-output-available") return { state: "output-available", output: chunk.output };
  if (chunk.type === "tool-output-error") return { state: "output-error", errorText: chunk.errorText };
  return { state: "output-denied", approval: { id, approved: false } };
}

/** The message that a client makes of these chunks. */
export function messageFrom(id: string, chunks: readonly Chunk[]): UiMessage {
  const message: UiMessage = { id, role: "assistant", parts: [] };
  const parts = new Map<unknown, Part>();
  for (const chunk of chunks) {
    if (chunk.type === "message-metadata") message.metadata = chunk.messageMetadata;
    else if (chunk.type === "start-step") parts.set(parts.size, { type: "step-start" });
    else if (chunk.type === "data-media") parts.set(parts.size, chunk);
    else if (chunk.type === "text-delta") {
      const earlier = parts.get(chunk.id);
      const text = (earlier?.type === "text" ? earlier.text : "") + chunk.delta;
      parts.set(chunk.id, { type: "text", text, state: "done" });
    } else if ("toolCallId" in chunk) {
      const { toolCallId } = chunk;
      const { type, input } =
        chunk.type === "tool-input-available"
          ? { type: `tool-${chunk.toolName}` as const, input: chunk.input }
          : (parts.get(toolCallId) as Extract<Part, { toolCallId: string }>);
      parts.set(toolCallId, { type, toolCallId, input, ...stateAfter(chunk) });
    }
  }
  return { ...message, parts: [...parts.values()] };
}
