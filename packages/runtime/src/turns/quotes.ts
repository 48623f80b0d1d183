import { type Json, mapTexts } from "@graph/spec/json";
import type { Call } from "./record.ts";

/** A shorter text may turn up in any other by chance. */
const SHORTEST_QUOTE = 8;

/** A value without its copies of some texts, which a guard may have given to a tool or put into a prompt. */
export function withoutQuotes<Value>(value: Value, texts: Iterable<Json | undefined>): Value {
  const quotes = [...texts]
    .filter((text): text is string => typeof text === "string" && text.length >= SHORTEST_QUOTE)
    .sort((a, b) => b.length - a.length);
  if (quotes.length === 0) return value;
  return mapTexts(value, (text) =>
    quotes.reduce((rest, quote) => rest.replaceAll(quote, "[withheld]"), text),
  );
}

export function callsWithoutQuotes<Kept extends Call>(
  calls: Kept[],
  texts: readonly (Json | undefined)[],
): Kept[] {
  return calls.map((call) => {
    const { args, result, error } = call;
    const values = { args, ...(result !== undefined && { result }), ...(error !== undefined && { error }) };
    return { ...call, ...withoutQuotes(values, texts) };
  });
}
