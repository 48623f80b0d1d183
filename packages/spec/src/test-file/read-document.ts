import { stripComments } from "jsonc-parser";
import type { Diagnostic } from "../diagnostics.ts";
import { type Document, parseDocument } from "../document.ts";
import { Place } from "../v1/place.ts";

export interface PlacedDocument {
  document: Document;
  /** What is reported here goes to the `diagnostics` that the file was read with. */
  place: Place;
}

/** YAML, or JSON with comments if the name ends in `.json`. Undefined if it is neither. */
export function readDocument(
  text: string,
  file: string,
  diagnostics: Diagnostic[],
): PlacedDocument | undefined {
  const parsed = parseDocument(/\.jsonc?$/i.test(file) ? stripComments(text, " ") : text, file);
  diagnostics.push(...parsed.diagnostics);
  const { document } = parsed;
  return document && { document, place: Place.top(document, diagnostics) };
}
