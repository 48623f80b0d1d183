import type {
  ContentBlock,
  Message,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageDeltaEvent,
  RawMessageStreamEvent,
  Usage,
} from "@anthropic-ai/sdk/resources/messages";
import type { FinishReason, Json, ModelChunk, TokenUsage } from "@graph/runtime";
import { getOwn, type JsonObject } from "@graph/spec/json";
import { type Finish, parseArguments, parseLoosely } from "../common/content.ts";
import { ReportedError } from "../common/failure.ts";
import { type ReplyReader, SIGN_OF_LIFE } from "../common/stream.ts";
import { PAUSE_MARK } from "./messages.ts";

/** The vendor keeps adding stop reasons, so any that is not here counts as an ordinary end. */
const UNUSUAL_ENDS: Record<string, FinishReason> = {
  max_tokens: "length",
  pause_turn: "pause",
  refusal: "refusal",
  schema_enforcement_failed: "error",
};

const COUNTS = [
  "input_tokens",
  "cache_creation_input_tokens",
  "cache_read_input_tokens",
  "output_tokens",
] as const;

interface OpenBlock {
  block: ContentBlock;
  json: string;
}

export class MessagesReader implements ReplyReader<RawMessageStreamEvent> {
  outputBegan = false;
  isOver = false;
  readonly #open = new Map<number, OpenBlock>();
  readonly #counts: Partial<Record<(typeof COUNTS)[number], number>> = {};
  /** The count of output that a reply starts with is not its bill. */
  #hasLastCount = false;
  #longWrites = 0;
  #toolUses = 0;
  #tier = "standard";
  #hasCalls = false;
  #stop: RawMessageDeltaEvent.Delta | undefined;

  *read(event: RawMessageStreamEvent): Generator<ModelChunk> {
    switch (event.type) {
      case "message_start":
        this.#count(event.message.usage);
        break;
      case "content_block_start": {
        const block = { ...event.content_block };
        this.outputBegan = true;
        if (block.type === "server_tool_use") this.#toolUses++;
        this.#open.set(event.index, { block, json: "" });
        if (block.type === "text" && block.text) yield { type: "text", text: block.text };
        if (block.type === "thinking" && block.thinking) yield { type: "reasoning", text: block.thinking };
        break;
      }
      case "content_block_delta":
        yield* extend(this.#block(event.index), event.delta);
        break;
      case "content_block_stop":
        yield* this.#close(this.#block(event.index));
        break;
      case "message_delta":
        if (event.delta.stop_reason === "model_context_window_exceeded") {
          this.outputBegan = true;
          const message = "The context filled up while the model was answering.";
          throw new ReportedError({ type: event.delta.stop_reason, message });
        }
        if (event.delta.stop_reason) this.#stop = event.delta;
        this.#hasLastCount ||= typeof event.usage?.output_tokens === "number";
        this.#count(event.usage);
        break;
      case "message_stop":
        this.isOver = true;
    }
  }

  *eventsOf(reply: JsonObject): Generator<RawMessageStreamEvent> {
    const message = reply as unknown as Message;
    if (!Array.isArray(message.content)) return;
    for (const [index, content_block] of message.content.entries()) {
      yield { type: "content_block_start", index, content_block };
      yield { type: "content_block_stop", index };
    }
    yield { type: "message_delta", delta: message, usage: message.usage };
    yield { type: "message_stop" };
  }

  end(): ModelChunk[] | undefined {
    if (!this.isOver) return undefined;
    const finish: Finish = { type: "finish", ...this.#outcome(), usage: this.#usage() };
    return finish.reason === "pause" ? [{ type: "opaque", data: PAUSE_MARK }, finish] : [finish];
  }

  #block(index: number): OpenBlock {
    const open = this.#open.get(index);
    if (!open) throw new Error(`block ${index} was never started`);
    return open;
  }

  *#close({ block, json }: OpenBlock): Generator<ModelChunk> {
    if (block.type === "text") return;
    const parse = block.type === "tool_use" ? parseArguments : parseLoosely;
    const whole = json ? { ...block, input: parse(json) } : block;
    if (whole.type === "tool_use") {
      this.#hasCalls = true;
      yield { type: "tool_call", id: whole.id, name: whole.name, args: whole.input as Json };
    } else {
      yield { type: "opaque", data: whole as unknown as Json };
    }
  }

  /** Counts are running totals, and a later event leaves out those that did not change, or has zeros for them. */
  #count(
    usage: (Partial<MessageDeltaUsage> & Partial<Pick<Usage, "cache_creation" | "service_tier">>) | undefined,
  ): void {
    this.#longWrites = usage?.cache_creation?.ephemeral_1h_input_tokens ?? this.#longWrites;
    this.#tier = usage?.service_tier ?? this.#tier;
    this.#toolUses = Math.max(this.#toolUses, usage?.server_tool_use?.web_search_requests ?? 0);
    for (const name of COUNTS) {
      const count = usage?.[name];
      if (typeof count === "number" && (count > 0 || name === "output_tokens")) this.#counts[name] = count;
    }
  }

  #usage(): TokenUsage | undefined {
    const {
      input_tokens = 0,
      output_tokens = 0,
      cache_creation_input_tokens = 0,
      cache_read_input_tokens = 0,
    } = this.#counts;
    if (!this.#hasLastCount) return undefined;
    return {
      inputTokens: input_tokens + cache_creation_input_tokens + cache_read_input_tokens,
      cachedTokens: cache_read_input_tokens,
      ...(cache_creation_input_tokens > 0 && { cacheWriteTokens: cache_creation_input_tokens }),
      ...(this.#longWrites > 0 && { longCacheWriteTokens: this.#longWrites }),
      outputTokens: output_tokens,
      ...(this.#toolUses > 0 && { toolUses: this.#toolUses }),
      ...(this.#tier !== "standard" && { serviceTier: this.#tier }),
    };
  }

  #outcome(): Pick<Finish, "reason" | "detail"> {
    const stopReason = this.#stop?.stop_reason ?? "";
    const reason = getOwn(UNUSUAL_ENDS, stopReason);
    if (reason) return { reason, detail: this.#stop?.stop_details?.explanation ?? stopReason };
    return { reason: this.#hasCalls ? "tool_calls" : "stop" };
  }
}

function* extend(open: OpenBlock, delta: RawContentBlockDelta): Generator<ModelChunk> {
  const { block } = open;
  // An empty piece is no output, and so no sign of life.
  if (("text" in delta && !delta.text) || ("partial_json" in delta && !delta.partial_json)) return;
  if (delta.type === "input_json_delta") open.json += delta.partial_json;
  if (delta.type === "signature_delta" && block.type === "thinking") block.signature = delta.signature;
  if (delta.type === "text_delta") yield { type: "text", text: delta.text };
  else if (delta.type === "thinking_delta" && block.type === "thinking" && delta.thinking) {
    block.thinking += delta.thinking;
    yield { type: "reasoning", text: delta.thinking };
  } else yield SIGN_OF_LIFE;
}
