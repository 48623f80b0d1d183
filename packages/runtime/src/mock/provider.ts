import { isObject, toText } from "@graph/spec/json";
import { placeholder, type ScriptedAnswer } from "@graph/spec/plan";
import { type ModelChunk, type ModelRequest, type Provider, ProviderError } from "../extensions/provider.ts";
import { type Clock, sleep } from "../platform/clock.ts";
import { wireName } from "../tools/names.ts";

const CHARACTERS_PER_TOKEN = 4;

/** A model that gives one scripted answer, or else a placeholder that fits the request. */
export function mockProvider(node: string, clock: Clock, answer: ScriptedAnswer = {}): Provider {
  return {
    apiVersion: 1,
    name: "mock",
    stream: (request, { signal }) => play(node, clock, answer, request, signal),
  };
}

async function* play(
  node: string,
  clock: Clock,
  answer: ScriptedAnswer,
  request: ModelRequest,
  signal: AbortSignal,
): AsyncIterable<ModelChunk> {
  const { value, error, toolCalls = [], delayMs } = answer;
  if (delayMs) await sleep(clock, delayMs, signal);
  if (error) throw new ProviderError(error.code, error.message);

  // A real model that is offered no tools calls none.
  const calls = request.tools.length === 0 && request.disabledTools ? [] : toolCalls;
  const text =
    value === undefined && calls.length > 0 ? "" : toText(value ?? placeholder(request.output ?? {}, node));
  if (text !== "") yield { type: "text", text };
  for (const [position, { name, args }] of calls.entries()) {
    yield {
      type: "tool_call",
      id: `call_${request.messages.length}_${position}`,
      name: wireName(name),
      // As text, so that a large amount is known to be as it was written.
      args: isObject(args) ? JSON.stringify(args) : args,
    };
  }

  const asked = request.messages.reduce(
    (sum, { content }) => sum + content.length,
    request.system?.length ?? 0,
  );
  const answered = text.length + (calls.length > 0 ? JSON.stringify(calls).length : 0);
  const usage = {
    inputTokens: Math.ceil(asked / CHARACTERS_PER_TOKEN),
    outputTokens: Math.min(Math.ceil(answered / CHARACTERS_PER_TOKEN), request.maxTokens),
  };
  yield { type: "finish", reason: calls.length > 0 ? "tool_calls" : "stop", usage };
}

/** It may be a test of repairs or of `fallback`, so it is no error. But it may as well be a misspelling. */
export function unusableAnswer({ node }: { node: string }, problems: readonly string[]): string {
  return `A scripted answer of "${node}" does not fit, and is treated as a model's bad answer: a repair takes the next one. ${problems.join(" ")}`;
}
