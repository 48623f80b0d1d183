import type { Document, DocumentPath, Json } from "@graph/spec";
import { mayBeNote, Place, valueAt, withoutNotes } from "@graph/spec/internal";
import { objectOf } from "./dialect.ts";

export const defaultStart = (ids: readonly string[]): string[] =>
  ids.filter((id) => !mayBeNote(id)).slice(0, 1);

const named = new WeakMap<Document, Json>();

/** The nodes, choices or other names at a path of a version 1 file, as the validator reads them: in order, without notes. */
export function namesAt(document: Document | undefined, path: DocumentPath): string[] {
  if (!document) return [];
  const value = named.get(document) ?? withoutNotes(document);
  named.set(document, value);
  return Place.top(document, [])
    .at(...path)
    .keysInOrder(objectOf(valueAt(value, path)));
}
