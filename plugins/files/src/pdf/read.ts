import { setImmediate } from "node:timers/promises";
import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import { annotationsOn } from "./annotations.ts";
import { damagedPages } from "./damage.ts";
import { type Glyph, glyphsOn, UNKNOWN } from "./glyphs.ts";
import { textFrom } from "./lines.ts";
import { Pdfium } from "./pdfium.ts";
import { isPicture } from "./pictures.ts";
import { Streams } from "./streams.ts";

const NEEDS_PASSWORD = 4;
const XFA_ONLY = 2;
const MOST_PAGES_NAMED = 20;
const LOSSES = {
  damaged: "damage (get another copy)",
  picture: "a picture in place of text (if it is a scan, run OCR on it)",
  unmapped: "a font that does not say which letters it draws (run OCR on it, or export it again)",
};

interface Page {
  text: string;
  loss?: keyof typeof LOSSES;
}

/** `unread` says what is missing. So does `text`, in brackets, for readers who get nothing else. */
export async function readPdf(bytes: Uint8Array, name: string): Promise<{ text: string; unread?: string }> {
  const { pages, losses } = await pagesOf(bytes).catch((error) => {
    throw new GraphError("unreadable-file", `The PDF "${name}" cannot be read: ${messageOf(error)}`);
  });
  const all = [...losses];
  for (const [loss, words] of Object.entries(LOSSES)) {
    const numbers = pages.flatMap((page, at) => (page.loss === loss ? [at + 1] : []));
    const more = numbers.length > MOST_PAGES_NAMED ? ` and ${numbers.length - MOST_PAGES_NAMED} more` : "";
    const named = numbers.slice(0, MOST_PAGES_NAMED).join(", ") + more;
    if (numbers.length > 0)
      all.push(`${numbers.length > 1 ? `pages ${named} have` : `page ${named} has`} ${words}`);
  }
  if (!pages.some(({ text }) => text.replaceAll(UNKNOWN, "").trim() !== "")) {
    const why =
      all.length > 0 ? ` that can be read: ${all.join("; ")}.` : ". If it is a scan, run OCR on it first.";
    throw new GraphError("unreadable-file", `The PDF "${name}" holds no text${why}`);
  }
  const parts = pages.map(({ text, loss }, at) =>
    loss ? `[Not all of page ${at + 1} was read: it has ${LOSSES[loss]}.]\n${text}`.trimEnd() : text,
  );
  return {
    text: [...losses.map((loss) => `[Not all of this PDF was read: ${loss}.]`), ...parts].join("\n\n"),
    ...(all.length > 0 && { unread: `The PDF "${name}" was read only in part: ${all.join("; ")}.` }),
  };
}

/** `losses` are those that belong to no one page. */
async function pagesOf(bytes: Uint8Array): Promise<{ pages: Page[]; losses: string[] }> {
  const pdfium = await Pdfium.start();
  const { api } = pdfium;
  const document = pdfium.open(bytes);
  if (!document)
    throw new Error(
      api.FPDF_GetLastError() === NEEDS_PASSWORD
        ? "it needs a password. Save a copy without one."
        : "it is damaged, or locked in a way that is not supported.",
    );
  const form = api.PDFiumExt_InitFormFillEnvironment(document, api.PDFiumExt_OpenFormFillInfo());
  const damaged = await damagedPages(bytes).catch(() => undefined);
  const streams = new Streams(bytes);
  const pages: Page[] = [];
  for (let at = 0; at < api.FPDF_GetPageCount(document); at++) {
    const page = api.FPDF_LoadPage(document, at);
    const read: Page = page ? readPage(pdfium, form, page) : { text: "", loss: "damaged" };
    const isEmpty = page !== 0 && api.FPDFPage_CountObjects(page) === 0;
    const isLost = isEmpty && (await streams.hasContent(api.EPDFPage_GetObjectNumber(page)));
    pages.push(isLost || damaged?.has(at + 1) ? { ...read, loss: "damaged" } : read);
    api.FPDF_ClosePage(page);
    // A long file would otherwise hold up every other run in the process.
    await setImmediate();
  }
  const isDamaged =
    !pages.some(({ loss }) => loss === "damaged") && (!damaged || (await streams.hasBroken()));
  const losses = [
    ...(isDamaged ? [`it has ${LOSSES.damaged}`] : []),
    ...(api.FPDF_GetFormType(document) === XFA_ONLY ? ["it is an XFA form (print it to a new PDF)"] : []),
  ];
  return { pages, losses };
}

function readPage(pdfium: Pdfium, form: number, page: number): Page {
  const glyphs = glyphsOn(pdfium, page);
  const own = textFrom(glyphs).replace(/\ufffd(\s*\ufffd)+/g, UNKNOWN);
  const text = [own, ...annotationsOn(pdfium, form, page)].filter(Boolean).join("\n");
  if (hasUnknownWord(glyphs)) return { text, loss: "unmapped" };
  const letters = glyphs.filter((glyph) => glyph.text.trim() !== "").length;
  return isPicture(pdfium, page, letters) ? { text, loss: "picture" } : { text };
}

/** An unknown sign that stands alone is a bullet or an icon, and no loss of text. */
function hasUnknownWord(glyphs: Glyph[]): boolean {
  const kindOf = ({ text, isUnmapped }: Glyph): string =>
    isUnmapped || text === UNKNOWN || /\p{Co}/u.test(text) ? "?" : /[\p{L}\p{M}]/u.test(text) ? "a" : " ";
  return /\?\?|aa\?|\?aa|a\?a/.test(
    glyphs.map((glyph) => (glyph.followsBreak ? " " : "") + kindOf(glyph)).join(""),
  );
}
