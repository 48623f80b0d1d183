import type { FinishReason, ModelChunk, TokenUsage } from "@graph/runtime";
import { getOwn, type JsonObject } from "@graph/spec/json";
import type { CompletionUsage } from "openai/resources/completions";
import type { Finish } from "../common/content.ts";
import { ReportedError } from "../common/failure.ts";
import type { ReplyReader } from "../common/stream.ts";
import { type CallFragment, ToolCallJoiner } from "./tool-calls.ts";

/** Wider than the SDK's type: it has the fields that servers add, and lets them leave out any. */
export interface ChatChunk {
  choices?: { index?: number; delta?: Delta; finish_reason?: string | null }[] | null;
  usage?: CompletionUsage | null;
  x_groq?: { usage?: CompletionUsage | null; error?: string | null };
}

interface Delta {
  content?: string | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  tool_calls?: CallFragment[] | null;
}

/** Any other reason is an ordinary end: servers have many words for it. */
const FAILURES: Record<string, FinishReason> = {
  length: "length",
  model_length: "length",
  content_filter: "refusal",
  error: "error",
  abort: "error",
  insufficient_system_resource: "error",
};

export class ChatReader implements ReplyReader<ChatChunk> {
  outputBegan = false;
  readonly #calls = new ToolCallJoiner();
  /** The reasoning text, by the field that it came in: the server wants it back in that same field. */
  readonly #reasoning: Record<string, string> = {};
  #refusal = "";
  #reason: string | undefined;
  #usage: TokenUsage | undefined;

  *read({ choices, usage, x_groq }: ChatChunk): Generator<ModelChunk> {
    if (x_groq?.error) throw new ReportedError(x_groq.error);
    this.#usage = tokenUsage(usage ?? x_groq?.usage) ?? this.#usage;
    const choice = choices?.find(({ index }) => !index);
    this.#reason = choice?.finish_reason || this.#reason;
    const delta = choice?.delta ?? {};
    const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
    const thought = delta[field];
    if (thought || delta.content || delta.refusal || delta.tool_calls?.length) this.outputBegan = true;
    if (thought) {
      this.#reasoning[field] = (this.#reasoning[field] ?? "") + thought;
      yield { type: "reasoning", text: thought };
    }
    if (delta.content) yield { type: "text", text: delta.content };
    this.#refusal += delta.refusal ?? "";
    for (const fragment of delta.tool_calls ?? []) this.#calls.add(fragment);
  }

  eventsOf(reply: JsonObject): ChatChunk[] {
    const { choices } = reply as { choices?: { message?: Delta }[] };
    const streamed = choices?.map(({ message, ...choice }) => {
      const tool_calls = message?.tool_calls?.map((call, index) => ({ ...call, index }));
      return { ...choice, delta: { ...message, tool_calls } };
    });
    return [{ ...reply, choices: streamed }];
  }

  end(): ModelChunk[] | undefined {
    if (this.#reason === undefined) return undefined;
    const calls = this.#calls.calls().map((call): ModelChunk => ({ type: "tool_call", ...call }));
    // Chat templates use earlier reasoning only within a run of tool calls.
    const replay = calls.length > 0 && Object.keys(this.#reasoning).length > 0;
    const kept: ModelChunk[] = replay ? [{ type: "opaque", data: this.#reasoning }] : [];
    const outcome = this.#outcome(this.#reason, calls.length > 0);
    return [...kept, ...calls, { type: "finish", ...outcome, usage: this.#usage }];
  }

  #outcome(reason: string, hasCalls: boolean): Pick<Finish, "reason" | "detail"> {
    if (this.#refusal) return { reason: "refusal", detail: this.#refusal };
    const failure = getOwn(FAILURES, reason);
    return failure ? { reason: failure, detail: reason } : { reason: hasCalls ? "tool_calls" : "stop" };
  }
}

function tokenUsage(usage: CompletionUsage | null | undefined): TokenUsage | undefined {
  if (typeof usage?.prompt_tokens !== "number" || typeof usage.completion_tokens !== "number")
    return undefined;
  return {
    inputTokens: usage.prompt_tokens,
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? undefined,
    outputTokens: usage.completion_tokens,
  };
}
