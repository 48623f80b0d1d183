/** Scripts that put no space between words. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]+/gu;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:[-_.][\p{L}\p{N}\p{M}]+)*/gu;
const MOST_WORDS = 200;
/** Questions are full of these and documents are not, so rarity alone would take them for key words. */
const STOP_WORDS = new Set(
  `a about am an and are as at be by can could did do does for from had has have how i if in is it me my of on or our
   s should that the there this to was we were what when where which who why will with would you your`.split(
    /\s+/,
  ),
);

/** Text as SQLite's tokenizer needs it, which finds words only by what stands between them. */
export function spaced(text: string): string {
  return text.normalize("NFKC").replace(UNSPACED, (run) => {
    const words = new Intl.Segmenter("en", { granularity: "word" }).segment(run);
    return ` ${Array.from(words, ({ segment }) => segment).join(" ")} `;
  });
}

/** The words to look for, each quoted for FTS5, so that none is syntax and `E-4012` is a phrase. */
export function termsOf(query: string): string[] {
  const words = [...new Set(spaced(query).toLowerCase().match(WORD))];
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  return (telling.length > 0 ? telling : words).slice(0, MOST_WORDS).map((word) => `"${word}"`);
}

/** What FTS5's BM25 gives a passage of usual length for holding a term once. */
export function weightOf(passagesWithTerm: number, passages: number): number {
  return Math.max(1e-6, Math.log((passages - passagesWithTerm + 0.5) / (passagesWithTerm + 0.5)));
}
