import { type MediaUsage, type ModelChunk, ProviderError, type TokenUsage } from "@graph/runtime";
import { isList, isObject, type Json, type JsonObject, markLongNumbers, toText } from "@graph/spec/json";
import { parseArguments } from "../common/content.ts";

export type ParsedLine =
  | ModelChunk
  | { type: "usage"; usage: TokenUsage }
  | { type: "embedding"; vector: number[] }
  | { type: "file"; mediaType: string }
  | { type: "job"; id: string }
  | { type: "media-usage"; usage: MediaUsage };

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The lines that only answer a request to transcribe or generate. */
function readOfMedia(prefix: string, value: JsonObject): ParsedLine | undefined {
  if (prefix === "F" && typeof value.media_type === "string")
    return { type: "file", mediaType: value.media_type };
  if (prefix === "W" && typeof value.job === "string") return { type: "job", id: value.job };
  if (prefix !== "U") return undefined;
  const { seconds, characters, images, input_tokens: inputTokens, output_tokens: outputTokens } = value;
  return {
    type: "media-usage",
    usage: { seconds, characters, images, inputTokens, outputTokens } as MediaUsage,
  };
}

function read(prefix: string, rest: string, isOfMedia: boolean): ParsedLine | undefined {
  if (prefix === "T" || prefix === "R") return { type: prefix === "T" ? "text" : "reasoning", text: rest };
  const value = parsed(prefix === "C" ? markLongNumbers(rest) : rest);
  if (prefix === "J" && typeof value === "string") return { type: "text", text: value };
  if (!isObject(value)) return undefined;
  if (isOfMedia) return readOfMedia(prefix, value);
  if (prefix === "C" && typeof value.name === "string") {
    const id = toText(value.id) || `call_${crypto.randomUUID()}`;
    return { type: "tool_call", id, name: value.name, args: parseArguments(toText(value.arguments)) };
  }
  if (prefix === "E" && isList(value.embedding) && value.embedding.every(Number.isFinite))
    return { type: "embedding", vector: value.embedding as number[] };
  const { input_tokens: inputTokens, cached_tokens: cachedTokens = 0, output_tokens: outputTokens } = value;
  if (prefix === "U" && [inputTokens, cachedTokens, outputTokens].every(Number.isFinite))
    return { type: "usage", usage: { inputTokens, cachedTokens, outputTokens } as TokenUsage };
  return undefined;
}

/** Parses the program's lines, up to the `D` line that ends a reply. */
export async function* readLines(
  name: string,
  lines: AsyncIterable<string>,
  quote: (text: string) => string,
  isOfMedia: boolean,
): AsyncGenerator<ParsedLine> {
  for await (const whole of lines) {
    // Only the start is trimmed: a space at the end of a chunk is part of the answer.
    const line = whole.trimStart();
    const colon = line.includes(":") ? line.indexOf(":") : line.length;
    const [prefix, rest] = [line.slice(0, colon).trimEnd(), line.slice(colon + 1)];
    if (prefix === "D") return;
    if (prefix === "L" && isOfMedia)
      throw new ProviderError("generation-failed", `${name} failed: ${quote(rest)}`);
    if (prefix === "X") throw new ProviderError("model-failed", `${name} failed: ${quote(rest)}`);
    // `I`, `H` and `K` lines answer requests that are never sent from here.
    if (line === "" || ["I", "H", "K"].includes(prefix)) continue;
    const said = read(prefix, rest, isOfMedia);
    if (said) yield said;
    else {
      const advice = `Lines start with T:, J:, R:, ${isOfMedia ? "U:, F:, W:, L:" : "C:, U:, E:"}, X: or D, and anything else goes to stderr.`;
      throw new ProviderError("invalid-provider", `${name} printed "${quote(line)}". ${advice}`);
    }
  }
}
