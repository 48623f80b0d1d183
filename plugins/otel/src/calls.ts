import { SpanKind } from "@opentelemetry/api";
import type { EventOf, Message, Named } from "./conventions.ts";
import * as genai from "./conventions.ts";
import { Part, type Settings } from "./part.ts";

export type CallEvent = EventOf<
  "prompt" | "model_call" | "model_reply" | "model_error" | "tool_call" | "tool_result"
>;

/** A code node's conversations each have a prefix, up to the last slash. */
const conversationOf = (call: string): string => call.slice(0, call.lastIndexOf("/") + 1);

/** The spans of one visit's model and tool calls. */
export class Calls {
  readonly #node: Part;
  readonly #settings: Settings;
  readonly #thread: string | undefined;
  readonly #open = new Map<string, Part>();
  /** The ids that the model gave its tool calls, by the names that the journal gives them. */
  readonly #ids = new Map<string, string>();
  readonly #said = new Map<string, { system?: string; messages: Message[] }>();

  constructor(node: Part, settings: Settings, thread: string | undefined) {
    this.#node = node;
    this.#settings = settings;
    this.#thread = thread;
  }

  hear(event: CallEvent): void {
    const { at, call } = event;
    const said = this.#saidIn(call);
    switch (event.event) {
      case "prompt":
        if (said) said.system ??= event.system;
        said?.messages.push(genai.userMessage(event.text));
        return;
      case "model_call": {
        const { span } = this.#start(
          `model ${call}`,
          genai.chat(event.sentTo ?? event.model, this.#thread),
          SpanKind.CLIENT,
          at,
        );
        if (said) span.setAttributes(genai.chatInput(said.messages, said.system));
        return;
      }
      case "model_reply":
      case "model_error": {
        const part = this.#take(`model ${call}`);
        (part ?? this.#node).spend(event);
        if (event.event === "model_error") {
          part?.end(at, genai.chatEnd(event), event.error);
          return;
        }
        const asked = event.parts.filter((each) => each.type === "tool_call");
        for (const [index, { id }] of asked.entries()) this.#ids.set(`${call}.${index + 1}`, id);
        said?.messages.push(genai.assistantMessage(event.parts));
        part?.end(at, { ...genai.chatEnd(event), ...(said && genai.chatOutput(event)) });
        return;
      }
      case "tool_call": {
        const { span } = this.#startTool(event);
        if (said) span.setAttributes(genai.toolInput(event.args));
        return;
      }
      case "tool_result": {
        // A call that waited for approval began before this stretch of the run.
        if (!this.#open.has(`tool ${call}`)) this.#startTool(event);
        const id = this.#ids.get(call);
        if (id !== undefined)
          said?.messages.push(genai.toolMessage(id, event.error?.message ?? event.value ?? null));
        this.#take(`tool ${call}`)?.end(at, said && genai.toolOutput(event.value), event.error);
      }
    }
  }

  cut(at: number, status: string): void {
    for (const part of this.#open.values()) part.end(at, { "graph.status": status });
    this.#open.clear();
  }

  /** Undefined unless content is captured. */
  #saidIn(call: string): { system?: string; messages: Message[] } | undefined {
    if (!this.#settings.captureContent) return undefined;
    const said = this.#said.get(conversationOf(call)) ?? { messages: [] };
    this.#said.set(conversationOf(call), said);
    return said;
  }

  #startTool({ call, tool, at }: EventOf<"tool_call" | "tool_result">): Part {
    return this.#start(`tool ${call}`, genai.tool(tool, this.#ids.get(call) ?? call), SpanKind.INTERNAL, at);
  }

  #start(key: string, { name, attributes }: Named, kind: SpanKind, startTime: number): Part {
    // Its worker was lost, and it is made again.
    this.#take(key)?.end(startTime, { "graph.status": "interrupted" });
    const { context } = this.#node;
    const span = this.#settings.tracer.startSpan(name, { kind, attributes, startTime }, context);
    const part = new Part(span, context, this.#settings, this.#node);
    this.#open.set(key, part);
    return part;
  }

  #take(key: string): Part | undefined {
    const part = this.#open.get(key);
    this.#open.delete(key);
    return part;
  }
}
