import { basename } from "node:path";
import { type Edit, editSource } from "@graph/spec/edit";
import { GraphError } from "@graph/spec/errors";
import { difference, isSame, spliceSource, valueAt, withValue } from "@graph/spec/internal";
import { isList, type Json } from "@graph/spec/json";
import type { Texts } from "./files.ts";
import { documentIn, type Site, textFileOf } from "./sites.ts";

export type WrittenExample = { prompt: string; answer: Json };

/** A new value for one key of one node. Examples are added to those that the node has. */
export type Change = { site: Site } & (
  | { key: "system" | "prompt" | "model"; value: string }
  | { key: "examples"; value: readonly WrittenExample[]; maxExamples?: number }
);

export const withoutChange = (changes: readonly Change[], change: Change): Change[] =>
  changes.filter(({ site, key }) => site !== change.site || key !== change.key);

/** In place of any earlier change of the same key. */
export const withChange = (changes: readonly Change[], change: Change): Change[] => [
  ...withoutChange(changes, change),
  change,
];

type Setting = Extract<Edit, { op: "set" | "remove" }>;

/** The files after the changes, with all else as it was written. */
export function applyChanges(texts: Texts, sites: readonly Site[], changes: readonly Change[]): Texts {
  const changed = new Map(texts);
  const edits = new Map<string, Setting[]>();
  for (const change of changes) {
    const { site } = change;
    if (change.key === "system" || change.key === "prompt") {
      const own = ownTextFile(texts, sites, site, change.key);
      if (own !== undefined) {
        const splice = difference(site.settings[change.key] ?? "", change.value);
        changed.set(own, spliceSource(texts.get(own) ?? "", [splice]));
        continue;
      }
    }
    edits.set(site.file, [...(edits.get(site.file) ?? []), ...editsOf(change)]);
  }
  for (const [file, list] of edits) changed.set(file, editOnly(texts, file, list, sites));
  return changed;
}

/** A file that others read too must stay as it is, so the node then gets a text of its own. */
function ownTextFile(
  texts: Texts,
  sites: readonly Site[],
  site: Site,
  key: "system" | "prompt",
): string | undefined {
  const file = textFileOf(site, key);
  if (file === undefined) return undefined;
  const readers = sites.filter((each) =>
    [textFileOf(each, "system"), textFileOf(each, "prompt")].includes(file),
  );
  const mentions = [...texts.values()].reduce((sum, text) => sum + text.split(basename(file)).length - 1, 0);
  return readers.length === 1 && mentions === 1 ? file : undefined;
}

function editsOf(change: Change): Setting[] {
  const { path, written } = change.site;
  const at = [...path, change.key];
  if (change.key === "examples") {
    const { value, maxExamples } = change;
    const all: Setting = {
      op: "set",
      path: at,
      value: [...(isList(written.examples) ? written.examples : []), ...value],
    };
    return maxExamples === undefined
      ? [all]
      : [{ op: "set", path: [...path, "max_examples"], value: maxExamples }, all];
  }
  const set: Setting = { op: "set", path: at, value: change.value };
  const fileKey = `${change.key}_file`;
  return written[fileKey] === undefined ? [set] : [set, { op: "remove", path: [...path, fileKey] }];
}

/** An edit at an anchor reaches its aliases, so whatever has followed one is put back. */
function editOnly(texts: Texts, file: string, edits: readonly Setting[], sites: readonly Site[]): string {
  const read = (text: string): Json | undefined => documentIn(new Map([[file, text]]), file);
  let wanted = edits.reduce<Json>(
    (value, edit) => withValue(value, edit.path, edit.op === "set" ? edit.value : undefined),
    documentIn(texts, file) ?? null,
  );
  let text = editSource(texts.get(file) ?? "", edits);
  const edited = read(text);
  if (isSame(edited, wanted)) return text;

  // A key of the node's own hides a merged one. To remove that would spell the whole merge out.
  for (const { path, settings } of sites.filter((site) => site.file === file)) {
    for (const [key, own] of [
      ["examples", []],
      ["model", settings.model],
    ] as const) {
      const at = [...path, key];
      if (own !== undefined && valueAt(wanted, at) === undefined && valueAt(edited, at) !== undefined)
        wanted = withValue(wanted, at, own);
    }
  }
  // Each pass may move what follows another anchor.
  for (let pass = 0; pass <= edits.length; pass++) {
    text = editSource(text, [{ op: "set", path: [], value: wanted }]);
    if (isSame(read(text), wanted)) return text;
  }
  throw new GraphError(
    "cannot-edit",
    `The anchors of "${file}" do not let one node change alone. Write its aliases out.`,
  );
}
