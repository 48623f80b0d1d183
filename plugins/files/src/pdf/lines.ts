import type { Glyph } from "./glyphs.ts";

// PDFium's own lines break inside words that are drawn in pieces, as browsers draw Arabic and Hindi. Distances here
// are in font sizes.

const LINE_STEP = 0.5;
/** The least gap that is a space: where PDFium sees a break, and where only the gap says so. */
const [NARROW_SPACE, SPACE] = [0.1, 0.2];
const RTL = /(?=\p{L})[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\u0640]/u;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
/** From Devanagari to Khmer. */
const SYLLABIC = /[\u0900-\u17ff]/;
const MARK = /\p{Mn}/u;

const middleOf = ({ start, end }: Glyph): number => (start + end) / 2;

/** The text of a page, in the order of reading within each line. */
export function textFrom(glyphs: Glyph[]): string {
  const lines: Glyph[][] = [];
  for (const glyph of glyphs) {
    const line = lines.at(-1);
    if (!line || startsLine(glyph, line.at(-1) as Glyph)) lines.push([glyph]);
    else if (!line.slice(-8).some((other) => isOverprint(glyph, other))) line.push(glyph);
  }
  return lines
    .map((line) => (line.some(({ text }) => RTL.test(text)) ? byPosition(line) : asDrawn(line)).trim())
    .join("\n");
}

function startsLine(glyph: Glyph, last: Glyph): boolean {
  const size = Math.max(glyph.size, last.size);
  // In vertical writing, each character is below the last.
  const isApart = glyph.followsBreak || Math.abs(glyph.start - last.start) > 2 * size;
  return isApart && Math.abs(glyph.baseline - last.baseline) > LINE_STEP * size;
}

/** When a syllable is drawn in parts, each may carry the text of the whole. */
function isOverprint(glyph: Glyph, other: Glyph): boolean {
  const middle = middleOf(glyph);
  if (!SYLLABIC.test(glyph.text)) return false;
  return (
    glyph.text === other.text && glyph.object !== other.object && other.start < middle && middle < other.end
  );
}

function asDrawn(line: Glyph[]): string {
  let text = "";
  for (const [at, glyph] of line.entries()) {
    const last = line[at - 1];
    const gap = last ? (glyph.start - last.end) / (glyph.size || 1) : 0;
    const isSpaced =
      glyph.followsBreak &&
      (gap > (UNSPACED.test(glyph.text) ? SPACE : NARROW_SPACE) || gap < -1) &&
      last?.text !== " " &&
      glyph.text !== " ";
    text += isSpaced ? ` ${glyph.text}` : glyph.text;
  }
  return text;
}

/** A line that has right-to-left text may be drawn in any order, so it is read from where its glyphs stand. */
function byPosition(line: Glyph[]): string {
  const bases = ligaturesJoined(line.filter(({ text }) => !MARK.test(text))).sort(
    (a, b) => middleOf(a) - middleOf(b),
  );
  let at = 0;
  for (const mark of line.filter(({ text }) => MARK.test(text)).sort((a, b) => middleOf(a) - middleOf(b))) {
    while (at < bases.length - 1 && (bases[at] as Glyph).end < middleOf(mark)) at++;
    (bases[at] as Glyph).text += mark.text;
  }
  const shown = bases.flatMap((glyph, at) => {
    const last = bases[at - 1];
    const isSpaced =
      last && last.text !== " " && glyph.text !== " " && glyph.start - last.end > SPACE * glyph.size;
    return isSpaced ? [" ", glyph.text] : [glyph.text];
  });
  return inReadingOrder(shown).join("");
}

/** The letters of a ligature share one box. PDFium reverses them, unless it has split a presentation form itself. */
function ligaturesJoined(glyphs: Glyph[]): Glyph[] {
  const joined: Glyph[] = [];
  for (const glyph of glyphs) {
    const last = joined.at(-1);
    if (last?.object === glyph.object && last.start === glyph.start && last.end === glyph.end)
      last.text += glyph.text;
    else joined.push({ ...glyph });
  }
  for (const glyph of joined)
    if (RTL.test(glyph.text) && !/^(ل[اأإآ]|الله)$/.test(glyph.text))
      glyph.text = [...glyph.text].reverse().join("");
  return joined;
}

/** Undoes the bidirectional layout of glyphs that are given from left to right. */
function inReadingOrder(shown: string[]): string[] {
  const kindOf = (text: string): string =>
    RTL.test(text)
      ? "R"
      : /\p{L}/u.test(text)
        ? "L"
        : /\p{N}/u.test(text)
          ? "9"
          : /[-.,:/]/.test(text)
            ? "."
            : " ";
  const reverseEach = (all: string[], run: RegExp, change = (part: string[]): string[] => part): string[] => {
    const result = [...all];
    for (const { index, 0: found } of all.map(kindOf).join("").matchAll(run))
      for (const [at, text] of change(all.slice(index, index + found.length).reverse()).entries())
        result[index + at] = text;
    return result;
  };
  const leftToRightPartsMended = (all: string[]): string[] =>
    reverseEach(all, /(?:9[9. ]*)?L(?:[^R]*L)?9*|9+(?:\.9+)*/g);
  const count = (kind: string): number => shown.filter((text) => kindOf(text) === kind).length;
  if (count("R") >= count("L")) return leftToRightPartsMended([...shown].reverse());
  return reverseEach(shown, /R(?:[^L]*R)?/g, leftToRightPartsMended);
}
