import { isList, isObject, type Json, type JsonObject, mapValues, toText } from "@graph/spec/json";

// All lengths are in code points.
export const LONGEST_TEXT = 32_768;
const LARGEST_EVENT = 131_072;
const PAIR = /[\uD800-\uDBFF][\uDC00-\uDFFF]/g;

const lengthOf = (text: string): number => text.replace(PAIR, "_").length;

export const headOf = (text: string, length: number): string =>
  text.length <= length ? text : [...text.slice(0, 2 * length)].slice(0, length).join("");

/** Keeps both ends of a long text. */
export function shorten(text: string): string {
  const dropped = text.length > LONGEST_TEXT ? lengthOf(text) - LONGEST_TEXT : 0;
  if (dropped <= 0) return text;
  const tail = [...text.slice(-LONGEST_TEXT)].slice(-LONGEST_TEXT / 2).join("");
  return `${headOf(text, LONGEST_TEXT / 2)}… (dropped ${dropped} chars) …${tail}`;
}

/** `truncated` has the original length of each output that was cut, a list or an object counting as its JSON. */
export function shortenOutputs(whole: JsonObject): {
  outputs: JsonObject;
  truncated?: Record<string, number>;
} {
  const truncated: Record<string, number> = {};
  let room = LARGEST_EVENT;
  const outputs = mapValues(whole, (value, name) => {
    let isCut = false;
    const cut = (part: Json): Json => {
      if (typeof part !== "string")
        return isList(part) ? part.map(cut) : isObject(part) ? mapValues(part, cut) : part;
      const short = shorten(part);
      isCut ||= short !== part;
      return short;
    };
    const kept = cut(value);
    const size = lengthOf(toText(kept));
    if (isCut || size > room) truncated[name] = lengthOf(toText(value));
    if (size > room) return `… (dropped ${truncated[name]} chars) …`;
    room -= size;
    return kept;
  });
  return Object.keys(truncated).length > 0 ? { outputs, truncated } : { outputs };
}
