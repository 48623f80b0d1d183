import type { Pdfium } from "./pdfium.ts";

const [LINK, POPUP, WIDGET] = [2, 16, 20];
const HIDDEN = 1 << 1;
const PASSWORD = 1 << 13;

/** A line for each filled field and each note, which are not part of a page's own text. */
export function annotationsOn(pdfium: Pdfium, form: number, page: number): string[] {
  const { api } = pdfium;
  function lineOf(annotation: number): string {
    const type = api.FPDFAnnot_GetSubtype(annotation);
    if (type === LINK || type === POPUP || api.FPDFAnnot_GetFlags(annotation) & HIDDEN) return "";
    const own = (key: string): string =>
      pdfium.text((...to) => api.FPDFAnnot_GetStringValue(annotation, key, ...to));
    if (type !== WIDGET) return own("Contents");
    const ofField = (get: (...args: [number, number, number, number]) => number): string =>
      pdfium.text((...to) => get(form, annotation, ...to));
    // A field that the document's form does not list is still shown, and has only its own keys.
    const [ownFlags = 0] = pdfium.numbers(1, 4, (to) => api.FPDFAnnot_GetNumberValue(annotation, "Ff", to));
    if ((api.FPDFAnnot_GetFormFieldFlags(form, annotation) | ownFlags) & PASSWORD) return "";
    const value = ofField(api.FPDFAnnot_GetFormFieldValue) || own("V");
    const label =
      ofField(api.FPDFAnnot_GetFormFieldAlternateName) || ofField(api.FPDFAnnot_GetFormFieldName) || own("T");
    return value && label ? `${label}: ${value}` : value;
  }

  // Each button of a group gives the group's value.
  const lines = new Set<string>();
  for (let at = 0; at < api.FPDFPage_GetAnnotCount(page); at++) {
    const annotation = api.FPDFPage_GetAnnot(page, at);
    lines.add(lineOf(annotation).trim());
    api.FPDFPage_CloseAnnot(annotation);
  }
  return [...lines].filter(Boolean);
}
