import type { Message, ModelRequest } from "@graph/runtime";
import { byteLength } from "@graph/spec/plan";
import { systemWithSchema } from "../common/content.ts";

// Ollama drops a long prompt's oldest messages, and then cuts what is left, and says so only in its log. Its usage
// counts what the model read. We have no tokenizer, so only a count that is too low for any tokenizer is believed.

/** A prompt that is cut fills at least half of the context, and Ollama's smallest default is 2,048. */
const LEAST_FILLED = 1000;
const USUAL_CHARACTERS_A_TOKEN = 4;
/** Tokenizers first split a text into pieces like these, and make at least one token of nearly each. */
const PIECE = /[^\s\p{L}\p{M}\p{N}]?[\p{L}\p{M}]{1,12}|\p{N}{1,3}|[^\s\p{L}\p{M}\p{N}]{1,64}/gu;
/** Scripts without spaces, where a token is a few characters at most. */
const DENSE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{1,3}/gu;

/** Whether the server read less than it was sent. `read` is its count of the prompt's tokens. */
export function wasCut(request: ModelRequest, read: number): boolean {
  const texts = request.messages.map(textOf);
  const system = systemWithSchema(request) ?? "";
  // Templates differ in how much of a tool's schema they show.
  const tools = request.tools.map(({ name, description }) => `${name} ${description}`);
  const whole = [system, ...tools, ...texts].join("\n");
  if (read >= fewestTokens(whole)) return false;
  const filled = Math.min(LEAST_FILLED, (request.facts?.context ?? Infinity) / 2);
  if (read >= filled) return true;
  // Some versions leave cached tokens out of the count. So a small one shows a cut only if it covers what is
  // never dropped, and some earlier message was too large to join that.
  const last = texts.pop() ?? "";
  const neverDropped = fewestTokens([system, ...tools, last].join("\n"));
  return read > 0 && read >= neverDropped && texts.some((text) => read + byteLength(text) / 2 >= 2 * filled);
}

/** Whether the count is the size of a context to the token, for a prompt that would usually need more. */
export function filledContext(request: ModelRequest, read: number): boolean {
  const isContext = (size: number): boolean =>
    size === request.facts?.context || (size >= 2048 && (size & (size - 1)) === 0);
  if (!isContext(read) && !isContext(read + 1)) return false;
  const characters = request.messages.reduce(
    (sum, message) => sum + textOf(message).length,
    request.system?.length ?? 0,
  );
  return characters / USUAL_CHARACTERS_A_TOKEN > read + 1;
}

function textOf(message: Message): string {
  const calls = message.role === "assistant" ? (message.toolCalls ?? []) : [];
  return [
    message.content,
    ...calls.map(({ args }) => (typeof args === "string" ? "" : JSON.stringify(args))),
  ].join("");
}

function fewestTokens(text: string): number {
  const spaced = text.replace(DENSE, " x ");
  let pieces = 0;
  for (const _ of spaced.matchAll(PIECE)) pieces++;
  return Math.min(pieces * 0.9, text.length / 4.5);
}
