import { GraphError } from "@graph/runtime";

export interface Excerpt {
  text: string;
  /** The `offset` of the rest. Absent at the end. */
  next_offset?: number;
}

/** At most `length` characters from `offset`, ending at a line's end if one is near. */
export function excerpt(text: string, offset: number, length: number): Excerpt {
  if (offset > text.length)
    throw new GraphError("invalid-arguments", `The offset is past the end, which is at ${text.length}.`);
  const part = text.slice(offset, offset + length);
  if (offset + length >= text.length) return { text: part };
  const lineEnd = part.lastIndexOf("\n") + 1;
  // Half of a surrogate pair is not text, and some vendors refuse it.
  const kept = lineEnd > length / 2 ? part.slice(0, lineEnd) : part.replace(/[\ud800-\udbff]$/, "");
  return { text: kept, next_offset: offset + kept.length };
}
