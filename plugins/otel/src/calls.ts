import { SpanKind } from "@opentelemetry/api";
import type { EventOf, Message, Named } from "./conventions.ts";
import * as genai from "./conventions.ts";
import { OpenSpan, type Settings } from "./open-span.ts";

export type CallEvent = EventOf<
  "prompt" | "model_call" | "model_reply" | "model_error" | "tool_call" | "tool_result"
>;

/** A code node's conversations each have a prefix, up to the last slash. */
const conversationOf = (call: string): string => call.slice(0, call.lastIndexOf("/") + 1);

/** The spans of one visit's model and tool calls. */
export class CallSpans {
  readonly #node: OpenSpan;
  readonly #settings: Settings;
  readonly #thread: string | undefined;
  readonly #open = new Map<string, OpenSpan>();
  /** The ids that the model gave its tool calls, by the names that the journal gives them. */
  readonly #ids = new Map<string, string>();
  readonly #conversations = new Map<string, { system?: string; messages: Message[] }>();

  constructor(node: OpenSpan, settings: Settings, thread: string | undefined) {
    this.#node = node;
    this.#settings = settings;
    this.#thread = thread;
  }

  onEvent(event: CallEvent): void {
    const { at, call } = event;
    const conversation = this.#messagesOf(call);
    switch (event.event) {
      case "prompt":
        if (conversation) conversation.system ??= event.system;
        conversation?.messages.push(genai.userMessage(event.text));
        return;
      case "model_call": {
        const { span } = this.#start(
          `model ${call}`,
          // A back end would price the tokens of a vendor's model.
          genai.chat(event.isMock ? "mock" : (event.sentTo ?? event.model), this.#thread, event.makes),
          SpanKind.CLIENT,
          at,
        );
        if (conversation) span.setAttributes(genai.chatInput(conversation.messages, conversation.system));
        return;
      }
      case "model_reply":
      case "model_error": {
        const open = this.#take(`model ${call}`);
        (open ?? this.#node).addUsage(event);
        if (event.event === "model_error") {
          open?.end(at, genai.chatEnd(event), event.error);
          return;
        }
        const asked = event.parts.filter((each) => each.type === "tool_call");
        for (const [index, { id }] of asked.entries()) this.#ids.set(`${call}.${index + 1}`, id);
        conversation?.messages.push(genai.assistantMessage(event.parts));
        open?.end(at, { ...genai.chatEnd(event), ...(conversation && genai.chatOutput(event)) });
        return;
      }
      case "tool_call": {
        const { span } = this.#startTool(event);
        if (conversation) span.setAttributes(genai.toolInput(event.args));
        return;
      }
      case "tool_result": {
        // A call that waited for approval began before the run was last resumed.
        if (!this.#open.has(`tool ${call}`)) this.#startTool(event);
        const id = this.#ids.get(call);
        if (id !== undefined)
          conversation?.messages.push(genai.toolMessage(id, event.error?.message ?? event.value ?? null));
        this.#take(`tool ${call}`)?.end(at, conversation && genai.toolOutput(event.value), event.error);
      }
    }
  }

  endAll(at: number, status: string): void {
    for (const open of this.#open.values()) open.end(at, { "graph.status": status });
    this.#open.clear();
  }

  /** Undefined unless content is captured. */
  #messagesOf(call: string): { system?: string; messages: Message[] } | undefined {
    if (!this.#settings.captureContent) return undefined;
    const conversation = this.#conversations.get(conversationOf(call)) ?? { messages: [] };
    this.#conversations.set(conversationOf(call), conversation);
    return conversation;
  }

  #startTool({ call, tool, at }: EventOf<"tool_call" | "tool_result">): OpenSpan {
    return this.#start(`tool ${call}`, genai.tool(tool, this.#ids.get(call) ?? call), SpanKind.INTERNAL, at);
  }

  #start(key: string, { name, attributes }: Named, kind: SpanKind, startTime: number): OpenSpan {
    // If the call is open already, its worker was lost and this is the repeat.
    this.#take(key)?.end(startTime, { "graph.status": "interrupted" });
    const { context } = this.#node;
    const span = this.#settings.tracer.startSpan(name, { kind, attributes, startTime }, context);
    const open = new OpenSpan(span, context, this.#settings, this.#node);
    this.#open.set(key, open);
    return open;
  }

  #take(key: string): OpenSpan | undefined {
    const open = this.#open.get(key);
    this.#open.delete(key);
    return open;
  }
}
