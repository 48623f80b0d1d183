import type { Attachment, Message } from "../../extensions/provider.ts";

// Likely counts of tokens, to decide what fits. Budgets use bytes instead, which are never too few.

const PER_MESSAGE = 6;
const PER_CALL = 16;
const PER_IMAGE = 1200;
/** A file's size says little of its tokens, and a guess that is too high would refuse it. The vendor's count corrects this. */
const PER_FILE = 4000;
const BASE64_PER_TOKEN = { audio: 1000, document: 60 };

/** Tokenizers join letters into words, and are much less sparing with digits, signs and other scripts. */
export function tokensIn(text: string): number {
  let hundredths = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if ((code >= 97 && code <= 122) || code === 32) hundredths += 25;
    else if (code >= 65 && code <= 90) hundredths += 40;
    else hundredths += code < 0x800 ? 60 : 100;
  }
  return Math.ceil(hundredths / 100);
}

function mediaTokens(attachment: Attachment & { size?: number }): number {
  if (attachment.mediaType.startsWith("image/")) return PER_IMAGE;
  const length = "data" in attachment ? attachment.data.length : ((attachment.size ?? Infinity) * 4) / 3;
  const kind = attachment.mediaType.startsWith("audio/") ? "audio" : "document";
  return Math.min(Math.ceil(length / BASE64_PER_TOKEN[kind]), PER_FILE);
}

const counted = new WeakMap<Message, number>();

function tokensOfMessage(message: Message): number {
  let tokens = counted.get(message);
  if (tokens !== undefined) return tokens;
  tokens = PER_MESSAGE + tokensIn(message.content);
  if (message.role === "assistant")
    for (const { name, args } of message.toolCalls ?? [])
      tokens += PER_CALL + tokensIn(name + JSON.stringify(args));
  else for (const attachment of message.attachments ?? []) tokens += mediaTokens(attachment);
  counted.set(message, tokens);
  return tokens;
}

export const tokensOf = (messages: readonly Message[]): number =>
  messages.reduce((sum, message) => sum + tokensOfMessage(message), 0);

/** The estimate of a request, and what its vendor then reported. */
export type Gauge = readonly [estimated: number, reported: number];

/** A count that is far below any tokenizer's says nothing, as when a server reports zeros. */
export const gaugeOf = (estimated: number | undefined, reported: number | undefined): Gauge | undefined =>
  estimated !== undefined && reported !== undefined && reported >= estimated * 0.4
    ? [estimated, reported]
    : undefined;

/** A short request is mostly the vendor's own framing, and says little about its tokenizer. */
const DAMPING = 1000;
/** More than this is not the request's doing: a vendor's own tools add to the count. */
const MOST_RATIO = 3;

/** Converts between estimates and a vendor's counts. Both agree with the gauge at its point, so only a change is guessed. */
export class Scale {
  readonly #slope: number;
  readonly #offset: number;

  constructor([estimated, given]: Gauge = [0, 0]) {
    const reported = Math.min(given, estimated * MOST_RATIO + DAMPING);
    this.#slope = (reported + DAMPING) / (estimated + DAMPING);
    this.#offset = reported - estimated * this.#slope;
  }

  counted(estimate: number): number {
    return Math.max(0, Math.ceil(this.#offset + estimate * this.#slope));
  }

  estimated(count: number): number {
    return Math.floor((count - this.#offset) / this.#slope);
  }
}
