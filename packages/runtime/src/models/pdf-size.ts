// What a model is billed for a PDF goes by its pages and its text, and a small file can hold much of both.

export interface PdfSize {
  pages: number;
  /** Of all that is drawn on the pages, uncompressed. Their text is no longer. */
  contentBytes: number;
}

/** More than any context holds, so there is no need to read on. */
const MOST_BYTES = 4_000_000;
const STREAM_START = />>\s*stream\r?\n/g;
const LONGEST_DICTIONARY = 4000;
/** Pictures, fonts, colour profiles and the file's own index. */
const HOLDS_NO_TEXT =
  /\/Subtype\s*\/(Image|Type1C|CIDFontType0C|OpenType)|\/Length1\b|\/Alternate\b|\/Type\s*\/(XRef|Metadata)/;

async function inflated(packed: string, most: number): Promise<string | undefined> {
  const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const decoder = new TextDecoder("latin1");
  let text = "";
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      text += decoder.decode(next.value);
      if (text.length > most) return void (await reader.cancel());
    }
    return text;
  } catch {
    return undefined;
  }
}

/** The streams that are not pictures or fonts. One that cannot be read is undefined. */
async function* contentsOf(file: string): AsyncGenerator<string | undefined> {
  let [left, end] = [MOST_BYTES, 0];
  for (const { index, 0: opening } of file.matchAll(STREAM_START)) {
    if (index < end) continue;
    const before = file.slice(Math.max(end, index - LONGEST_DICTIONARY), index);
    const dictionary = before.slice(Math.max(0, before.lastIndexOf(" obj")));
    const start = index + opening.length;
    end = file.indexOf("endstream", start);
    if (end < 0) return yield undefined;
    if (HOLDS_NO_TEXT.test(dictionary)) continue;
    const length = /\/Length\s+(\d+)\s*(\/|$)/.exec(dictionary)?.[1];
    const stream = file.slice(start, end);
    if (!dictionary.includes("/Filter")) yield stream;
    else {
      const packed = length ? stream.slice(0, Number(length)) : stream.replace(/\r?\n$/, "");
      const text = await inflated(packed, left);
      left -= text?.length ?? 0;
      yield text;
    }
  }
}

function pagesIn(text: string): { counted: number; listed: number } {
  let counted = 0;
  for (const [, count, reference] of text.matchAll(/\/Count\s+(\d+)(\s+\d+\s+R)?/g))
    counted = Math.max(counted, reference ? Infinity : Number(count));
  return { counted, listed: text.match(/\/Type\s*\/Page\b/g)?.length ?? 0 };
}

/** Undefined if the file is encrypted, damaged, very long, or compressed in an unusual way. */
export async function pdfSize(base64: string): Promise<PdfSize | undefined> {
  let file: string;
  try {
    file = atob(base64);
  } catch {
    return undefined;
  }
  let { counted, listed } = pagesIn(file);
  let contentBytes = 0;
  for await (const content of contentsOf(file)) {
    if (content === undefined) return undefined;
    // The list of pages may itself be in a compressed stream.
    const inner = pagesIn(content);
    counted = Math.max(counted, inner.counted);
    listed += inner.listed;
    contentBytes += content.length;
  }
  const pages = Math.max(counted, listed);
  return pages > 0 && pages < Infinity ? { pages, contentBytes } : undefined;
}
