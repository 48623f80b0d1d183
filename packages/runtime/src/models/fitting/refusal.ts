import { LEAST_ANSWER } from "./space.ts";

/** How vendors and servers name the context when they refuse a request for its length. */
const STATED =
  /(?:(?:context (?:length|size|window)|prompt length|tokens allowed|n_ctx|context)(?: is| of)?(?: only)?[\s(:="]+|tokens > )(\d[\d,]{2,})|(\d{3,}) maximum context/i;
/** A server that cuts a prompt drops whole messages, so a short remainder says little. */
const CUT_TO = /cut the prompt to (\d{4,}) tokens/;

/** Each guess is bolder than the last, since there are only a few. */
const GUESSES = { listed: [0.7, 0.35], unlisted: [0.5, 0.5, 0.35, 0.25] };

/** A request that was refused, in the vendor's tokens as far as they are known. */
interface Refusal {
  message: string;
  input: number;
  /** The part of `input` that cannot give way. */
  fixed: number;
  maxTokens: number;
  /** The input of the last request that was taken. */
  taken: number;
  /** What the context was thought to be. */
  context: number;
  isListed: boolean;
  /** How many refusals came before this. */
  count: number;
}

function statedContext(message: string): number | undefined {
  const [, before, after] = STATED.exec(message) ?? CUT_TO.exec(message) ?? [];
  const stated = Number((before ?? after)?.replaceAll(",", ""));
  return stated >= 256 ? stated : undefined;
}

/** What cannot give way is too long by itself. */
export function isHopeless({ message, input, fixed, maxTokens }: Refusal): boolean {
  if (fixed > (statedContext(message) ?? Infinity) * 1.25) return true;
  return input <= fixed && maxTokens <= Math.max(LEAST_ANSWER, input / 3);
}

/** A context within which the request will be smaller. Some vendors count `maxTokens` in, and some do not. */
export function contextAfter(refusal: Refusal): number {
  const { message, input, fixed, maxTokens, taken, context, isListed, count } = refusal;
  const whole = Math.min(input + maxTokens, context);
  const stated = statedContext(message);
  if (stated !== undefined && stated < whole) return stated;
  const share = GUESSES[isListed ? "listed" : "unlisted"][count] ?? 0.5;
  const guess = Math.min(whole * share, input > maxTokens / 2 ? input : Infinity);
  const least = Math.max(taken < input ? taken : 0, fixed * 1.3);
  return Math.floor(Math.min(Math.max(guess, least), whole * 0.9));
}
