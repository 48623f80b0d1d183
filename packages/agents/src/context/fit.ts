import type { Message } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";

/** One that is neither can be shortened, and not dropped. */
export type Marked = Message & { isOld?: boolean; isExempt?: boolean; media?: readonly string[] };

/** Fewer than the usual four, since code, digits and many scripts take more tokens. */
const BYTES_PER_TOKEN = 3;
const MESSAGE_TOKENS = 6;
const MEDIA_TOKENS = 256;
const SHORTEST_BYTES = 80;
const GAP = "\n[…]\n";

export const mostTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

function costOf(message: Marked): number {
  const calls = message.role === "assistant" && message.toolCalls ? JSON.stringify(message.toolCalls) : "";
  const media = message.media ?? (message.role === "assistant" ? [] : (message.attachments ?? []));
  return MESSAGE_TOKENS + mostTokens(message.content + calls) + media.length * MEDIA_TOKENS;
}

export const costOfAll = (messages: readonly Marked[]): number =>
  messages.reduce((sum, message) => sum + costOf(message), 0);

/** Keeps both ends, and cuts no character in two. */
export function clip(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const [all, half] = [Buffer.from(text), Math.max(1, (bytes - Buffer.byteLength(GAP)) >> 1)];
  const [head, tail] = [all.subarray(0, half).toString(), all.subarray(-half).toString()];
  return head.replace(/\uFFFD+$/, "") + GAP + tail.replace(/^\uFFFD+/, "");
}

/** Drops the oldest messages, and then shortens the longest, until they take at most `room` tokens. */
export function fit(messages: readonly Marked[], room: number): Marked[] {
  let excess = costOfAll(messages) - room;
  let isDropping = false;
  const kept = messages.filter((message) => {
    // A tool's result goes with its call.
    if (message.role !== "tool") isDropping = excess > 0 && message.isOld === true;
    if (isDropping) excess -= costOf(message);
    return !isDropping;
  });
  if (excess <= 0) return kept;

  const clipped = (bytes: number): Marked[] =>
    kept.map((message) =>
      message.isExempt ? message : { ...message, content: clip(message.content, bytes) },
    );
  let [fits, fails] = [SHORTEST_BYTES, Math.max(room, 0) * BYTES_PER_TOKEN + 1];
  const least = costOfAll(clipped(fits));
  if (least > room) {
    throw new GraphError(
      "too-large",
      `The system prompt, the tools and the exempt inputs leave no room for the input: about ${least - room} more tokens are needed. Shorten them, lower max_len, or raise max_seq_len.`,
    );
  }
  while (fails - fits > 1) {
    const middle = (fits + fails) >> 1;
    if (costOfAll(clipped(middle)) <= room) fits = middle;
    else fails = middle;
  }
  return clipped(fits);
}
