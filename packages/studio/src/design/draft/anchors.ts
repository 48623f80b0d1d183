import { type DocumentPath, type Json, parseDocument } from "@graph/spec";
import { type Edit, editSource } from "@graph/spec/edit";
import { isSame, mayBeNote, valueAt } from "@graph/spec/internal";
import { objectOf, type Remark } from "../dialects/dialect.ts";

const names = new Intl.ListFormat("en-GB");

/** What edits have done elsewhere in the file, through its anchors. */
export function anchorEffect(before: string, edits: readonly Edit[], after: string): Remark | undefined {
  const matches = (text: string, pattern: RegExp): Set<string | undefined> =>
    new Set(Array.from(text.matchAll(pattern), ([, name]) => name));
  const anchorsIn = (text: string): Set<string | undefined> => matches(text, /[\s[{,]&([^\s,[\]{}]+)/g);
  const aliases = matches(before, /[\s[{,]\*([^\s,[\]{}]+)/g);
  const used = [...anchorsIn(before)].filter((name) => aliases.has(name));
  if (used.length === 0) return undefined;

  const read = (text: string): Json => parseDocument(text, "graph").document?.value ?? null;
  // JSON has no anchors, so there an edit changes its own place alone.
  const meant: Json = JSON.parse(editSource(JSON.stringify(read(before)), edits));
  const actual = read(after);
  const differing = (path: DocumentPath): string[] =>
    Object.keys(objectOf(valueAt(actual, path))).filter(
      (key) => !isSame(valueAt(actual, [...path, key]), valueAt(meant, [...path, key])),
    );
  const others = differing([]).flatMap((key) =>
    key === "nodes" ? differing([key]) : mayBeNote(key) ? [] : key,
  );
  if (others.length > 0)
    return {
      message: `This also changed ${names.format(others)}, through a YAML anchor.`,
      isWarning: true,
      offer: { label: "Change only this one", edits: [{ op: "set", path: [], value: meant }] },
    };
  const kept = anchorsIn(after);
  const gone = used.filter((name) => !kept.has(name)).map((name) => `&${name}`);
  if (gone.length === 0) return undefined;
  return { message: `That held ${names.format(gone)}. Whatever used it now has a copy of its own.` };
}
