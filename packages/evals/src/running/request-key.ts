import type { Message, ModelRequest } from "@graph/runtime";
import type { Job, Prepared, Target } from "@graph/runtime/internal/evaluations";
import { modelEntry } from "@graph/spec/plan";
import { hashOf } from "../stored/format.ts";

/** The ids of tool calls are made up anew each time, and only pair a call with its result. */
function withNumberedCalls(messages: readonly Message[]): unknown[] {
  const numbers = new Map<string, number>();
  const number = (id: string): number => numbers.get(id) ?? numbers.set(id, numbers.size).size - 1;
  return messages.map((message) => {
    if (message.role === "user") return message;
    if (message.role === "tool") return { ...message, callId: number(message.callId) };
    return {
      ...message,
      toolCalls: message.toolCalls?.map((call) => ({ ...call, id: number(call.id) })),
      parts: message.parts?.map((part) =>
        part.type === "tool_call" ? { ...part, id: number(part.id) } : part,
      ),
    };
  });
}

/** A hash of all that bears on a model's answer, as the graph asks for it. No credential is part of it. */
export function requestKey(
  { services, visit }: Job,
  { name, provider }: Target,
  { request }: Prepared,
): string {
  const {
    apiKey: _key,
    baseUrlTemplate: _template,
    cache: _hint,
    baseUrl,
    options,
    messages = [],
    ...rest
  } = request as Partial<ModelRequest>;
  const { environment } = services;
  const { source } = modelEntry(name, visit.frame.graph.plan.models);
  const plugin = source && [environment.expand(source.config), services.resolve(source.dir ?? ".")];
  const reached = environment.hide([provider?.name, baseUrl ?? provider?.address?.(), options, plugin]);
  return hashOf([reached, rest, withNumberedCalls(messages)]);
}
