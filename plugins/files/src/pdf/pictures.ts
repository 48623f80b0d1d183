import type { Pdfium } from "./pdfium.ts";

const [TEXT, PATH, IMAGE, FORM] = [1, 2, 3, 5];
const INVISIBLE = 3;
/** A scan may have this much real text, as a stamp or a page number. */
const MOST_LETTERS_OF_A_STAMP = 60;
/** More paths than a frame or some rules need, so perhaps letters that were turned into outlines. */
const LEAST_PATHS = 20;

/** Whether the page looks like one whose words are a picture. `letters` is how many it has as text. */
export function isPicture(pdfium: Pdfium, page: number, letters: number): boolean {
  if (letters > MOST_LETTERS_OF_A_STAMP) return false;
  const { api } = pdfium;
  const partsOf = (object: number): number[] =>
    api.FPDFPageObj_GetType(object) === FORM
      ? Array.from({ length: api.FPDFFormObj_CountObjects(object) }, (_, at) =>
          api.FPDFFormObj_GetObject(object, at),
        ).flatMap(partsOf)
      : [object];
  let [paths, images, covered] = [0, 0, 0];
  for (let at = 0; at < api.FPDFPage_CountObjects(page); at++) {
    const object = api.FPDFPage_GetObject(page, at);
    const parts = partsOf(object);
    const ofType = (type: number): number[] => parts.filter((part) => api.FPDFPageObj_GetType(part) === type);
    // OCR lays what it has read over the picture, unseen.
    if (letters > 0 && ofType(TEXT).some((part) => api.FPDFTextObj_GetTextRenderMode(part) === INVISIBLE))
      return false;
    paths += ofType(PATH).length;
    if (ofType(IMAGE).length === 0) continue;
    const [left = 0, bottom = 0, right = 0, top = 0] = pdfium.numbers(4, 4, (to) =>
      api.FPDFPageObj_GetBounds(object, to, to + 4, to + 8, to + 12),
    );
    images++;
    covered += (right - left) * (top - bottom);
  }
  if (letters === 0) return images > 0 || paths >= LEAST_PATHS;
  return covered > (api.FPDF_GetPageWidthF(page) * api.FPDF_GetPageHeightF(page)) / 2;
}
