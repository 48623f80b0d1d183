import { RE2JS } from "re2js";
import { GraphError, messageOf } from "../errors/graph-error.ts";
import { compiles } from "./syntax.ts";

const MAX_PATTERN_CHARACTERS = 10_000;
const MAX_PROGRAM_SIZE = 20_000;
/** A search may take a step for each part of the pattern at each character of the text. */
const MAX_SEARCH_STEPS = 500_000_000;

/**
 * A search for an RE2 pattern, which takes time in proportion to the text. A schema's pattern, `isEcma`, may
 * also have JavaScript's escapes.
 */
export function compilePattern(
  pattern: string,
  ignoreCase = false,
  isEcma = false,
): (text: string) => boolean {
  const compiled = pattern.length > MAX_PATTERN_CHARACTERS ? undefined : compile(pattern, ignoreCase, isEcma);
  const size = compiled?.programSize() ?? Infinity;
  if (!compiled || size > MAX_PROGRAM_SIZE)
    throw new GraphError("invalid-pattern", "This pattern is too large. Shorten it, or lower its {counts}.");
  const longest = Math.floor(MAX_SEARCH_STEPS / size);
  return (text) => {
    if (text.length <= longest) return compiled.test(text);
    throw new GraphError(
      "too-large",
      `A pattern of this size searches at most ${longest} characters, and the text has ${text.length}. Shorten one of them.`,
    );
  };
}

const SPACES = "\\s\\v\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff";

const NOT_SPACES =
  "\\x00-\\x08\\x0e-\\x1f!-\u009f\u00a1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\u{10ffff}";

/** RE2's `\s` is ASCII alone, its `.` takes every line end but one, and it names a script without `Script=`. */
function withUnicode(pattern: string): string {
  let isInClass = false;
  const stopsAtLineEnds = !/\(\?[a-zA-Z]*s/.test(pattern);
  return pattern.replace(
    /(\\[pP]\{)(?:Script|sc)=|\\Q.*?\\E|\\.|\[:\^?[a-z]+:\]|[[\].]/gs,
    (part, property?: string) => {
      if (part === "[" || part === "]") isInClass = part === "[";
      if (part === "." && !isInClass && stopsAtLineEnds) return "[^\\n\\r\u2028\u2029]";
      if (part === "\\s") return isInClass ? SPACES : `[${SPACES}]`;
      if (part === "\\S") return isInClass ? NOT_SPACES : `[^${SPACES}]`;
      return property ?? part;
    },
  );
}

/** A part of a JavaScript pattern that RE2 would accept as something else: a backreference, `[]` or `[^]`. */
function misreadPart(pattern: string): string | undefined {
  const parts = compiles(pattern, "u") ? pattern.match(/\\.|\[(?:\\.|[^\]\\])*\]/gs) : null;
  return parts?.find((part) => /^(\\[k1-9]|\[\^?\])$/.test(part));
}

function compile(pattern: string, ignoreCase: boolean, isEcma: boolean): RE2JS {
  try {
    const misread = isEcma && misreadPart(pattern);
    if (misread) throw new Error(`it has ${misread}`);
    const source = isEcma ? RE2JS.translateRegExp(withUnicode(pattern)) : pattern;
    return RE2JS.compile(source, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  } catch (error) {
    throw new GraphError(
      "invalid-pattern",
      `This is not an RE2 pattern (${messageOf(error)}). RE2 has no lookaround, backreferences or {counts} above 1000, and writes a category as \\p{L}.`,
    );
  }
}
