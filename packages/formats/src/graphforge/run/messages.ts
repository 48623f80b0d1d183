import type { Message as ModelMessage } from "@graph/runtime";
import { describeValue, didYouMean, GraphError } from "@graph/spec/errors";
import { getOwn, isObject, type Json, toText } from "@graph/spec/json";
import type { Message, ToolCall } from "./types.ts";

const ROLES: Record<string, Message["role"]> = {
  user: "user",
  human: "user",
  assistant: "assistant",
  ai: "assistant",
  system: "system",
  developer: "system",
  tool: "tool",
};

/** One message or a list, in any of the forms that LangGraph takes. */
export function toMessages(given: unknown): Message[] {
  if (given === null || given === undefined) return [];
  return (Array.isArray(given) ? given : [given]).map(toMessage);
}

function toMessage(given: unknown): Message {
  if (typeof given === "string") return { role: "user", content: given };
  const fields = Array.isArray(given) && given.length === 2 ? { role: given[0], content: given[1] } : given;
  if (!isObject(fields) || (fields.role ?? fields.type) === undefined) {
    throw new GraphError(
      "invalid-state",
      `A message is text, a [role, text] pair or { role, content }, not ${describeValue(given)}.`,
    );
  }
  const { type, role: written = type, content, tool_calls: calls, id, ...rest } = fields;
  const role = getOwn(ROLES, String(written));
  if (!role)
    throw new GraphError(
      "invalid-state",
      `"${written}" is not a message's role.${didYouMean(String(written), Object.keys(ROLES))}`,
    );
  const toolCalls = toToolCalls(calls);
  return {
    role,
    content: content ?? "",
    ...(id !== undefined && id !== null && { id }),
    ...rest,
    ...(toolCalls.length > 0 && { tool_calls: toolCalls }),
  } as Message;
}

export function toToolCalls(given: unknown): ToolCall[] {
  if (!Array.isArray(given)) return [];
  return given.map((call: Partial<ToolCall> | null, position) => {
    if (typeof call?.name !== "string")
      throw new GraphError(
        "invalid-state",
        `A tool call is like { name, args, id }, not ${describeValue(call)}.`,
      );
    return { id: call.id ?? `call_${position}`, name: call.name, args: call.args ?? {} };
  });
}

/** Providers take system messages apart from the others. */
export function forModel(messages: readonly Message[]): { system: string[]; history: ModelMessage[] } {
  const system: string[] = [];
  const history: ModelMessage[] = [];
  for (const {
    role,
    tool_calls: toolCalls,
    tool_call_id: callId = "",
    name = "",
    status,
    ...rest
  } of messages) {
    const content = toText(rest.content);
    if (role === "system") system.push(content);
    else if (role === "user") history.push({ role, content });
    else if (role === "assistant") history.push({ role, content, ...(toolCalls && { toolCalls }) });
    else history.push({ role, content, callId, name, ...(status === "error" && { isError: true }) });
  }
  return { system, history };
}

export function asTranscript(messages: readonly Message[]): string {
  const line = ({ role, name, content, tool_calls: calls }: Message): string =>
    `${name ? `${role} (${name})` : role}: ${toText(content) || toText(calls as Json | undefined)}`;
  return messages.map(line).join("\n");
}
