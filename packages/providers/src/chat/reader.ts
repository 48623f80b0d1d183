import {
  type FinishReason,
  type ModelChunk,
  type ModelRequest,
  ProviderError,
  type TokenUsage,
} from "@graph/runtime";
import type { JsonObject } from "@graph/spec/json";
import type { ChatQuirks } from "@graph/spec/plan";
import type { Finish } from "../common/content.ts";
import type { Endpoint } from "../common/endpoint.ts";
import { subjectOf } from "../common/errors.ts";
import { ReportedError } from "../common/failure.ts";
import { type ReplyReader, SIGN_OF_LIFE } from "../common/stream.ts";
import type { ThinkTags } from "../common/think-tags.ts";
import { filledContext, wasCut } from "./cut-prompt.ts";
import { type Delta, DeltaReader } from "./deltas.ts";
import type { Kept } from "./kept.ts";
import { ToolCallJoiner } from "./tool-calls.ts";
import { billedUsage, type ChatUsage } from "./usage.ts";

/** Wider than the SDK's type: it has the fields that servers add, and lets them leave out any. */
export interface ChatChunk {
  choices?: (Choice | null)[] | null;
  usage?: ChatUsage | null;
  service_tier?: string | null;
  system_fingerprint?: string | null;
  x_groq?: { usage?: ChatUsage | null; error?: string | null };
}

interface Choice {
  index?: number;
  delta?: Delta | null;
  /** In a reply that was not streamed. */
  message?: Delta | null;
  finish_reason?: string | null;
  /** OpenRouter's, in the words of the vendor behind it. */
  native_finish_reason?: string | null;
  usage?: ChatUsage | null;
  error?: JsonObject | null;
}

/** Any other reason is an ordinary end: servers have many words for it. Gemini adds its own after a colon. */
const FAILURES: readonly [RegExp, FinishReason][] = [
  [/^(length|model_length|max_tokens|model_context_window_exceeded)$/i, "length"],
  [/^(content_filter|refusal|safety|recitation|prohibited_content|blocklist|spii|sensitive)\b/i, "refusal"],
  [/^((\w+_)?error|abort(ed)?|insufficient_system_resource|function_call_filter|malformed_\w+)\b/i, "error"],
];

const failureOf = (reason: string): FinishReason | undefined =>
  FAILURES.find(([words]) => words.test(reason))?.[1];

function reasonOf({ finish_reason: reason, native_finish_reason: native }: Choice): string {
  if (!native || native === reason) return reason ?? "";
  if (failureOf(reason ?? "")) return reason === "length" ? reason : `${reason}: ${native}`;
  return failureOf(native) ? native : (reason ?? "");
}

function asDelta(message: Delta | null | undefined): Delta | undefined {
  if (!message) return undefined;
  return { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ ...call, index })) };
}

export class ChatReader implements ReplyReader<ChatChunk> {
  outputBegan = false;
  readonly #request: ModelRequest;
  readonly #quirks: ChatQuirks;
  readonly #endpoint: Endpoint;
  readonly #deltas = new DeltaReader();
  readonly #calls = new ToolCallJoiner();
  readonly #tags: ThinkTags;
  #hasText = false;
  #refusal = "";
  #reason = "";
  #usage: ChatUsage = {};
  #tier: string | undefined;
  #isOllama = false;

  constructor(request: ModelRequest, quirks: ChatQuirks, endpoint: Endpoint, tags: ThinkTags) {
    this.#request = request;
    this.#quirks = quirks;
    this.#endpoint = endpoint;
    this.#tags = tags;
  }

  *read({ choices, usage, service_tier, system_fingerprint, x_groq }: ChatChunk): Generator<ModelChunk> {
    const choice = choices?.find((each) => each && !each.index);
    const error = x_groq?.error || choice?.error;
    if (error) throw new ReportedError(error);
    const counts = usage ?? x_groq?.usage ?? choice?.usage;
    // Some servers put zeros in the chunks that have no counts.
    if (counts?.prompt_tokens || counts?.completion_tokens) this.#usage = counts;
    this.#tier = service_tier ?? this.#tier;
    this.#isOllama ||= system_fingerprint === "fp_ollama";
    // Azure's filter may object after the model has stopped, and a gateway may say "stop" after a failure.
    if (choice?.finish_reason && !failureOf(this.#reason)) this.#reason = reasonOf(choice);
    // Some gateways stream a whole reply as one event. Others repeat in it what they have streamed.
    const delta = choice?.delta ?? (this.outputBegan ? undefined : asDelta(choice?.message));
    if (!delta) return;
    for (const chunk of this.#deltas.read(delta)) {
      this.outputBegan = true;
      this.#hasText ||= chunk.type === "text" && chunk.text !== "";
      yield* this.#tags.read(chunk);
    }
    if (!delta.refusal && !delta.tool_calls?.length) return;
    this.outputBegan = true;
    this.#refusal += delta.refusal ?? "";
    for (const fragment of delta.tool_calls ?? []) if (fragment) this.#calls.add(fragment);
    yield SIGN_OF_LIFE;
  }

  eventsOf(reply: JsonObject): ChatChunk[] {
    const streamed = (reply as ChatChunk).choices?.map((choice) => ({
      ...choice,
      delta: asDelta(choice?.message),
    }));
    return [{ ...reply, choices: streamed }];
  }

  end(saidDone: boolean): ModelChunk[] | undefined {
    const calls = this.#calls.calls().map((call): ModelChunk => ({ type: "tool_call", ...call }));
    if (!this.#reason && !(saidDone && this.#looksWhole(calls.length > 0))) return undefined;
    const usage = this.#billed();
    if (usage) this.#checkPrompt(usage);
    // With no output counted, the runtime still bills the input.
    const counted = billedUsage(this.#usage, this.#tier);
    const finish: Finish = { type: "finish", ...this.#outcome(calls.length > 0, usage), usage: counted };
    if (!this.#reason && !usage) finish.mayBeCut = true;
    const last = [...calls, finish].flatMap((chunk) => this.#tags.read(chunk));
    const kept = this.#kept(calls.length > 0);
    return Object.keys(kept).length > 0 ? [{ type: "opaque", data: kept }, ...last] : last;
  }

  /** A gateway may add `[DONE]` to a stream that broke behind it. */
  #looksWhole(hasCalls: boolean): boolean {
    if (!hasCalls) return this.#hasText || this.#refusal !== "";
    const takesNone = (tool: string): boolean =>
      this.#request.tools.some(
        ({ name, input }) => name === tool && Object.keys(input.properties ?? {}).length === 0,
      );
    // Usage comes after the last of the output.
    return this.#calls.areWhole((tool) => this.#billed() !== undefined || takesNone(tool));
  }

  /** Counts from before the output are not the whole bill. */
  #billed(): TokenUsage | undefined {
    const usage = billedUsage(this.#usage, this.#tier);
    return this.outputBegan && usage?.outputTokens === 0 ? undefined : usage;
  }

  #checkPrompt({ inputTokens }: TokenUsage): void {
    const { cutsPrompts } = this.#quirks;
    if (!cutsPrompts) return;
    const isKnownToCut = cutsPrompts === true || this.#isOllama;
    if (!filledContext(this.#request, inputTokens) && !(isKnownToCut && wasCut(this.#request, inputTokens)))
      return;
    throw new ProviderError(
      "context-too-long",
      `${subjectOf(this.#endpoint)} cut the prompt to ${inputTokens} tokens, and answered without the rest. Raise the server's context (on Ollama, with OLLAMA_CONTEXT_LENGTH), and give the model's entry that "context".`,
      { unbilled: false },
    );
  }

  #kept(hasCalls: boolean): Kept {
    const calls = this.#calls.extras();
    const { thoughts } = this.#tags;
    return {
      ...this.#deltas.kept(hasCalls),
      ...(hasCalls && thoughts.trim() && { tagged: thoughts }),
      ...(calls.some((extras) => Object.keys(extras).length > 0) && { calls }),
    };
  }

  #outcome(hasCalls: boolean, usage: TokenUsage | undefined): Pick<Finish, "reason" | "detail"> {
    if (this.#refusal) return { reason: "refusal", detail: this.#refusal };
    const isAtLimit = usage !== undefined && usage.outputTokens >= this.#request.maxTokens;
    const reason = this.#reason || (isAtLimit ? "length" : "stop");
    if (/^(tool_calls|function_call)$/.test(reason) && !hasCalls && !this.#hasText)
      return { reason: "error", detail: "It stopped for a tool call, but the server sent none." };
    const failure = failureOf(reason);
    return failure ? { reason: failure, detail: reason } : { reason: hasCalls ? "tool_calls" : "stop" };
  }
}
