import type { Json, ModelChunk } from "@graph/runtime";
import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import { type Finish, parseArguments } from "../common/content.ts";
import { ReportedError } from "../common/failure.ts";
import type { ReplyReader } from "../common/stream.ts";

export class ResponsesReader implements ReplyReader<ResponseStreamEvent> {
  outputBegan = false;
  /** From `output_item.done`, the only place where `encrypted_content` is sure to be final. */
  readonly #items: ResponseOutputItem[] = [];
  #refusal = "";
  #response: Response | undefined;

  *read(event: ResponseStreamEvent): Generator<ModelChunk> {
    if (event.type?.startsWith("response.output_")) this.outputBegan = true;
    switch (event.type) {
      case "response.output_text.delta":
        if (event.delta) yield { type: "text", text: event.delta };
        break;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        yield { type: "reasoning", text: event.delta };
        break;
      case "response.refusal.delta":
        this.#refusal += event.delta;
        break;
      case "response.output_item.done":
        this.#items.push(event.item);
        if (event.item.type === "function_call") {
          const { call_id, name, arguments: text } = event.item;
          yield { type: "tool_call", id: call_id, name, args: parseArguments(text) };
        }
        break;
      case "response.completed":
      case "response.incomplete":
        this.#response = event.response;
        break;
      case "response.failed":
        throw new ReportedError(event.response.error ?? "the response failed");
      case "error":
        throw new ReportedError(event);
    }
  }

  end(): ModelChunk[] | undefined {
    if (!this.#response) return undefined;
    // Items refer to each other by id, so if one must go back as it came, all must.
    const kept = this.#items.every(isPlain) ? [] : this.#items;
    const { usage } = this.#response;
    return [
      ...kept.map((item): ModelChunk => ({ type: "opaque", data: item as unknown as Json })),
      {
        type: "finish",
        ...this.#outcome(this.#response),
        usage: usage
          ? {
              inputTokens: usage.input_tokens,
              cachedTokens: usage.input_tokens_details?.cached_tokens,
              outputTokens: usage.output_tokens,
            }
          : undefined,
      },
    ];
  }

  #outcome({ status, incomplete_details }: Response): Pick<Finish, "reason" | "detail"> {
    if (this.#refusal) return { reason: "refusal", detail: this.#refusal };
    if (status !== undefined && status !== "completed") {
      const detail = incomplete_details?.reason ?? status;
      if (detail === "max_output_tokens") return { reason: "length", detail };
      return { reason: detail === "content_filter" ? "refusal" : "error", detail };
    }
    return { reason: this.#items.some((item) => item.type === "function_call") ? "tool_calls" : "stop" };
  }
}

/** Whether the reply's text and tool calls say all that this item does. */
function isPlain(item: ResponseOutputItem): boolean {
  return item.type === "function_call" || (item.type === "message" && !item.phase);
}
