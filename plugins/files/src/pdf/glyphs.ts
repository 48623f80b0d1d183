import type { Pdfium } from "./pdfium.ts";

/** One character on a page. Distances are along and across its own line, however that is turned. */
export interface Glyph {
  text: string;
  start: number;
  end: number;
  baseline: number;
  size: number;
  /** Whether PDFium takes a word or a line to end before it. */
  followsBreak: boolean;
  /** The drawing operation that it is from. */
  object: number;
  /** Whether its font does not say which character it is, so that `text` is only its code. */
  isUnmapped: boolean;
}

export const UNKNOWN = "\ufffd";
/** Old fonts often lack a map and use ASCII's codes. With so many codes in that range, they are worth keeping. */
const LEAST_ASCII = 0.9;

export function glyphsOn(pdfium: Pdfium, page: number): Glyph[] {
  const { api } = pdfium;
  const text = api.FPDFText_LoadPage(page);
  const glyphs: Glyph[] = [];
  let followsBreak = false;
  for (let at = 0, count = api.FPDFText_CountChars(text); at < count; at++) {
    if (api.FPDFText_IsGenerated(text, at) === 1) {
      followsBreak = true;
      continue;
    }
    const [a = 1, b = 0, c = 0, d = 1] = pdfium.numbers(4, 4, (to) => api.FPDFText_GetMatrix(text, at, to));
    const [x = 0, y = 0] = pdfium.numbers(2, 8, (to) => api.FPDFText_GetCharOrigin(text, at, to, to + 8));
    const [left = 0, top = 0, right = 0, bottom = 0] = pdfium.numbers(4, 4, (to) =>
      api.FPDFText_GetLooseCharBox(text, at, to),
    );
    const angle = Math.atan2(b, a);
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const [from, to] = [left * cos + bottom * sin, right * cos + top * sin];
    const code = api.FPDFText_GetUnicode(text, at);
    glyphs.push({
      // A hyphen at the end of a line has a code of its own.
      text:
        api.FPDFText_IsHyphen(text, at) === 1 ? "-" : code > 0x10ffff ? UNKNOWN : String.fromCodePoint(code),
      start: Math.min(from, to),
      end: Math.max(from, to),
      baseline: y * cos - x * sin,
      size: Math.abs(api.FPDFText_GetFontSize(text, at)) * Math.hypot(c, d),
      followsBreak,
      object: api.FPDFText_GetTextObject(text, at),
      isUnmapped: api.FPDFText_HasUnicodeMapError(text, at) === 1,
    });
    followsBreak = false;
  }
  api.FPDFText_ClosePage(text);
  hideCodes(pdfium, glyphs);
  return glyphs;
}

/** Codes would read as text of some other script. */
function hideCodes({ api }: Pdfium, glyphs: Glyph[]): void {
  const byFont = new Map<number, Glyph[]>();
  for (const glyph of glyphs.filter(({ isUnmapped }) => isUnmapped)) {
    const font = api.FPDFTextObj_GetFont(glyph.object);
    byFont.set(font, byFont.get(font) ?? []);
    byFont.get(font)?.push(glyph);
  }
  for (const unmapped of byFont.values()) {
    const codes = unmapped.filter(({ text }) => !/[ -~]/.test(text));
    const isAscii = codes.length <= (1 - LEAST_ASCII) * unmapped.length;
    for (const glyph of isAscii ? codes : unmapped) glyph.text = UNKNOWN;
  }
  for (const glyph of glyphs) if (/(?!\s)\p{Cc}/u.test(glyph.text)) glyph.text = UNKNOWN;
}
