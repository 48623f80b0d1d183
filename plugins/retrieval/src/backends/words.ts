/** Scripts that put no space between words. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]+/gu;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:[-_.][\p{L}\p{N}\p{M}]+)*/gu;
const MOST_WORDS = 200;

/** Text as SQLite's tokenizer needs it, which finds words only by what stands between them. */
export function spaced(text: string): string {
  return text.normalize("NFKC").replace(UNSPACED, (run) => {
    const words = new Intl.Segmenter("en", { granularity: "word" }).segment(run);
    return ` ${Array.from(words, ({ segment }) => segment).join(" ")} `;
  });
}

/** An FTS5 query for any of the words. Each is quoted, so none is syntax, and `E-4012` is a phrase. */
export function anyWord(query: string): string {
  const words = [...new Set(spaced(query).toLowerCase().match(WORD))].slice(0, MOST_WORDS);
  return words.map((word) => `"${word}"`).join(" OR ");
}
