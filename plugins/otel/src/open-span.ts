import type { ErrorInfo } from "@graph/runtime";
import {
  type Attributes,
  type Context,
  type Span,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { ERROR_TYPE, type EventOf } from "./conventions.ts";

export interface Settings {
  tracer: Tracer;
  captureContent: boolean;
}

/** An open span, with what has been spent inside it. */
export class OpenSpan {
  readonly span: Span;
  readonly context: Context;
  readonly #parent: OpenSpan | undefined;
  readonly #showsMessages: boolean;
  #spent: { calls: number; input: number; output: number; cost: number | null } | undefined;

  constructor(span: Span, within: Context, { captureContent }: Settings, parent?: OpenSpan) {
    this.span = span;
    this.context = trace.setSpan(within, span);
    this.#parent = parent;
    this.#showsMessages = captureContent;
  }

  addUsage(event: EventOf<"model_reply" | "model_error">): void {
    this.#spent ??= { calls: 0, input: 0, output: 0, cost: 0 };
    const spent = this.#spent;
    if (!("turnedAway" in event) && !event.isResend) spent.calls++;
    spent.input += event.usage?.inputTokens ?? event.inputTokens ?? 0;
    spent.output += event.usage?.outputTokens ?? 0;
    if (!event.isMock)
      spent.cost = spent.cost === null || event.cost === null ? null : spent.cost + event.cost;
    this.#parent?.addUsage(event);
  }

  end(at: number, attributes: Attributes = {}, error?: ErrorInfo): void {
    const { span } = this;
    span.setAttributes(attributes);
    // Under names of our own: a back end adds up the GenAI ones, and would count each call once for each level.
    if (this.#spent) {
      const { calls, input, output, cost } = this.#spent;
      span.setAttributes({
        "graph.usage.model_calls": calls,
        "graph.usage.input_tokens": input,
        "graph.usage.output_tokens": output,
        "graph.usage.cost": cost === null ? undefined : Number(cost.toPrecision(12)),
      });
    }
    if (error) {
      span.setAttribute(ERROR_TYPE, error.code);
      // A message may quote a prompt, a reply or what a command printed.
      span.setStatus({
        code: SpanStatusCode.ERROR,
        message: this.#showsMessages ? error.message : error.code,
      });
    }
    span.end(at);
  }
}
