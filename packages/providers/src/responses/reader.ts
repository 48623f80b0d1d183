import type { Json, ModelChunk, TokenUsage } from "@graph/runtime";
import type { JsonObject } from "@graph/spec/json";
import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import { type Finish, parseArguments } from "../common/content.ts";
import { ReportedError } from "../common/failure.ts";
import { type ReplyReader, SIGN_OF_LIFE } from "../common/stream.ts";

export class ResponsesReader implements ReplyReader<ResponseStreamEvent> {
  outputBegan = false;
  /** From `output_item.done`, the only place where `encrypted_content` is sure to be final. */
  readonly #items: ResponseOutputItem[] = [];
  #refusal = "";
  #response: Response | undefined;

  get isOver(): boolean {
    return this.#response !== undefined;
  }

  *read(event: ResponseStreamEvent): Generator<ModelChunk> {
    if (event.type?.startsWith("response.output_")) this.outputBegan = true;
    switch (event.type) {
      case "response.output_text.delta":
        if (event.delta) yield { type: "text", text: event.delta };
        break;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        if (event.delta) yield { type: "reasoning", text: event.delta };
        break;
      case "response.refusal.delta":
        this.#refusal += event.delta;
        yield SIGN_OF_LIFE;
        break;
      case "response.output_item.done":
        this.#items.push(event.item);
        if (event.item.type === "function_call") {
          const { call_id, name, arguments: text } = event.item;
          yield { type: "tool_call", id: call_id, name, args: parseArguments(text) };
        } else yield SIGN_OF_LIFE;
        break;
      case "response.completed":
      case "response.incomplete":
        this.#response = event.response;
        break;
      case "response.failed":
        throw new ReportedError(event.response.error ?? "the response failed");
      case "error":
        throw new ReportedError(event);
      default:
        // Arguments, hidden reasoning and the vendor's own tools all belong to an item. Keep-alives do not.
        if (this.outputBegan && ("item" in event || "item_id" in event || "delta" in event))
          yield SIGN_OF_LIFE;
    }
  }

  *eventsOf(reply: JsonObject): Generator<ResponseStreamEvent> {
    const response = reply as unknown as Response;
    if (!Array.isArray(response.output)) return;
    for (const item of response.output)
      yield* [...deltasOf(item), { type: "response.output_item.done", item }] as ResponseStreamEvent[];
    yield { type: "response.completed", response } as ResponseStreamEvent;
  }

  end(): ModelChunk[] | undefined {
    if (!this.#response) return undefined;
    // Items refer to each other by id, so if one must go back as it came, all must.
    const kept = this.#items.every(isPlain) ? [] : this.#items;
    return [
      ...kept.map((item): ModelChunk => ({ type: "opaque", data: item as unknown as Json })),
      {
        type: "finish",
        ...this.#outcome(this.#response),
        usage: usageOf(this.#response, this.#items),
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

const isVendorsCall = ({ type }: ResponseOutputItem): boolean =>
  type.endsWith("_call") && type !== "function_call";

function usageOf(
  { usage, service_tier: tier }: Response,
  items: readonly ResponseOutputItem[],
): TokenUsage | undefined {
  if (!usage) return undefined;
  const { input_tokens, output_tokens, total_tokens = 0, input_tokens_details: details } = usage;
  const toolUses = items.filter(isVendorsCall).length;
  return {
    inputTokens: input_tokens,
    cachedTokens: details?.cached_tokens,
    cacheWriteTokens: details?.cache_write_tokens,
    // Some servers of this API count reasoning only in the total.
    outputTokens: Math.max(output_tokens, total_tokens - input_tokens),
    ...(toolUses > 0 && { toolUses }),
    serviceTier: tier && tier !== "default" && tier !== "auto" ? tier : undefined,
  };
}

function deltasOf(item: ResponseOutputItem): { type: string; delta: string }[] {
  if (item.type !== "message" && item.type !== "reasoning") return [];
  const parts = [...((item.type === "reasoning" && item.summary) || []), ...(item.content ?? [])];
  return parts.map((part) => ({
    type: `response.${part.type === "summary_text" ? "reasoning_summary_text" : part.type}.delta`,
    delta: part.type === "refusal" ? part.refusal : part.text,
  }));
}

/** Whether the reply's text and tool calls say all that this item does. */
function isPlain(item: ResponseOutputItem): boolean {
  return item.type === "function_call" || (item.type === "message" && !item.phase);
}
