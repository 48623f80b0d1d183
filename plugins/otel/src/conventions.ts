import type { JournalEvent, Json } from "@graph/runtime";
import type { Attributes } from "@opentelemetry/api";

// OpenTelemetry's GenAI conventions are not stable, so every name of theirs is in this file. It follows version 1.41.

export type EventOf<Name> = Extract<JournalEvent, { event: Name }>;
type Parts = EventOf<"model_reply">["parts"];

export interface Named {
  name: string;
  attributes: Attributes;
}

export interface Message {
  role: "user" | "assistant" | "tool";
  parts: object[];
}

export const ERROR_TYPE = "error.type";
export const CAPTURE_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const OPERATION = "gen_ai.operation.name";
const CONVERSATION = "gen_ai.conversation.id";

export function workflow(graph: string, thread: string | undefined): Named {
  return {
    name: `invoke_workflow ${graph}`,
    attributes: {
      [OPERATION]: "invoke_workflow",
      "gen_ai.workflow.name": graph,
      // Later versions of the conventions use this attribute for the workflow's name.
      "gen_ai.agent.name": graph,
      [CONVERSATION]: thread,
    },
  };
}

/** `target` is `provider/model`, and the model's own name may have slashes. */
export function chat(
  target: string,
  thread: string | undefined,
  makes?: EventOf<"model_call">["makes"],
): Named {
  const operation = makes ? "generate_content" : "chat";
  const slash = target.indexOf("/");
  const model = target.slice(slash + 1);
  return {
    name: `${operation} ${model}`,
    attributes: {
      [OPERATION]: operation,
      "gen_ai.output.type": makes === "transcript" ? "text" : makes,
      "gen_ai.provider.name": slash < 0 ? "mock" : target.slice(0, slash),
      "gen_ai.request.model": model,
      [CONVERSATION]: thread,
    },
  };
}

export function chatEnd(event: EventOf<"model_reply" | "model_error">): Attributes {
  const { media } = event.usage ?? {};
  const counted = media ?? event.usage;
  return {
    "graph.usage.seconds": media?.seconds,
    "graph.usage.characters": media?.characters,
    "graph.usage.images": media?.images,
    "gen_ai.usage.input_tokens": counted?.inputTokens ?? event.inputTokens,
    "gen_ai.usage.cache_read.input_tokens": event.usage?.cachedTokens,
    "gen_ai.usage.output_tokens": counted?.outputTokens,
    "gen_ai.response.finish_reasons": "reason" in event ? [event.reason] : undefined,
  };
}

export function tool(name: string, callId: string): Named {
  return {
    name: `execute_tool ${name}`,
    attributes: {
      [OPERATION]: "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.call.id": callId,
    },
  };
}

const text = (content: string): object => ({ type: "text", content });

export const userMessage = (content: string): Message => ({ role: "user", parts: [text(content)] });

export const toolMessage = (id: string, response: Json): Message => ({
  role: "tool",
  parts: [{ type: "tool_call_response", id, response }],
});

/** A vendor's opaque blocks mean nothing to a reader. */
export const assistantMessage = (parts: Parts): Message => ({
  role: "assistant",
  parts: parts.flatMap((part) => {
    if (part.type === "tool_call")
      return { type: "tool_call", id: part.id, name: part.name, arguments: part.args };
    return "text" in part ? { type: part.type, content: part.text } : [];
  }),
});

export const chatInput = (messages: readonly Message[], system: string | undefined): Attributes => ({
  "gen_ai.input.messages": JSON.stringify(messages),
  "gen_ai.system_instructions": system === undefined ? undefined : JSON.stringify([text(system)]),
});

export const chatOutput = ({ parts, reason }: EventOf<"model_reply">): Attributes => ({
  "gen_ai.output.messages": JSON.stringify([
    { ...assistantMessage(parts), finish_reason: reason === "tool_calls" ? "tool_call" : reason },
  ]),
});

export const toolInput = (args: Json): Attributes => ({ "gen_ai.tool.call.arguments": JSON.stringify(args) });

export const toolOutput = (value: Json | undefined): Attributes => ({
  "gen_ai.tool.call.result": JSON.stringify(value),
});
