/**
 * The characters that must be written as codes. Mermaid reads a label as its own syntax, as HTML, as Markdown and as
 * TeX, so only what means nothing in any of them is left as it is.
 */
const NEEDS_A_CODE = new RegExp(
  [
    String.raw`[^\p{L}\p{M}\p{N} ,.?!'/()=+_:×↺-]`,
    // An icon, or a style.
    ":(?! )",
    // Emphasis, and the markers of lists and headings.
    String.raw`(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[ =+-]|[.)](?<=^\d+.)`,
    // A bare link.
    String.raw`(?<=www)\.`,
    // "direction LR" is a statement wherever it stands.
    "(?<=direction) ",
  ].join("|"),
  "giu",
);

/** What Mermaid would still act on after it has decoded a label: TeX, a line break, an icon, its own markers. */
const ACTIVE_PAIR = /\$(?=\$)|\\(?=n)|:(?=fa-)|ﬂ(?=°)|¶(?=ß)/gu;
const WORD_JOINER = "\u2060";

/** Writes characters that are invisible, or that reorder the text around them, as JSON escapes. */
function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\t]|[\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

const linesOf = (text: string): string[] => text.trim().split(/\r\n?|\n/);

/** A quoted Mermaid label that shows these texts as they are, one below the other. */
export function label(...texts: string[]): string {
  const lines = texts.flatMap(linesOf).map((line) =>
    visible(line)
      .replace(ACTIVE_PAIR, `$&${WORD_JOINER}`)
      .replace(NEEDS_A_CODE, (character) => `#${character.codePointAt(0)};`),
  );
  return `"${lines.join("<br/>") || " "}"`;
}

/** One line of Markdown that shows this text as it is. */
export function markdownText(text: string): string {
  return visible(text.trim().replace(/\s+/g, " ")).replace(
    /[\\`*_[\]<>&#|~$@]|^[=+-]|[.)](?<=^\d+.)|:(?=\S)|(?<=www)\./gi,
    "\\$&",
  );
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
