import { scanTemplate } from "@graph/spec/plan";

/** From its first character to just after its last. */
export type Span = [start: number, end: number];

/**
 * Where `template` put values into `text`. If that could be read in two ways, or in none, all of the text counts as
 * one value. It needs nothing from the journal, so it holds for any run, and after a credential has been hidden.
 */
export function insertedIn(text: string, template: string): Span[] {
  const written = [""];
  for (const part of scanTemplate(template).parts) {
    if (typeof part === "string") written[written.length - 1] += part;
    // Values with nothing between them are one.
    else if (written.length === 1 || written.at(-1) !== "") written.push("");
  }
  const whole: Span[] = [[0, text.length]];
  const [first = "", ...between] = written;
  const last = between.pop();
  if (last === undefined) return text === first ? [] : whole;
  const end = text.length - last.length;
  if (!text.startsWith(first) || !text.endsWith(last)) return whole;

  const spans: Span[] = [];
  let start = first.length;
  for (const piece of between) {
    const at = text.indexOf(piece, start);
    if (at < 0) return whole;
    spans.push([start, at]);
    start = at + piece.length;
  }
  if (start > end) return whole;
  // There is one reading if a search from the end finds each piece in the same place.
  let limit = end;
  for (const [position, piece] of [...between.entries()].reverse()) {
    limit = text.lastIndexOf(piece, limit - piece.length);
    if (limit !== spans[position]?.[1]) return whole;
  }
  return [...spans, [start, end]];
}
