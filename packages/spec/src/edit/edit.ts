import * as yaml from "yaml";
import { GraphError } from "../errors/graph-error.ts";
import { getOwn, isList, isObject, type Json, type JsonObject } from "../json/values.ts";
import type { DocumentPath } from "../locator.ts";
import { additions, removals } from "./entries.ts";
import { printFlow, printValue } from "./print.ts";
import { replacements } from "./replace.ts";
import { type Splice, spliceSource } from "./splice.ts";
import { type Collection, Tree, writtenValue } from "./tree.ts";
import { isSame, valueAt, withValue } from "./values.ts";

export type Edit =
  /** Changes only the parts that differ. Maps that are missing on the way are made. */
  | { op: "set"; path: DocumentPath; value: Json }
  /** The path ends in the position that the item gets in its list. */
  | { op: "insert"; path: DocumentPath; value: Json }
  | { op: "remove"; path: DocumentPath }
  /** Gives a key another name, in the same place. */
  | { op: "rename"; path: DocumentPath; to: string };

/**
 * The text of a YAML or JSON file after the edits, in order. A change at an anchor reaches its aliases;
 * a change at an alias is made there alone. Throws `cannot-edit` rather than give text that means something else.
 */
export function editSource(source: string, edits: readonly Edit[]): string {
  const editor = new Editor(source);
  for (const edit of edits) {
    if (edit.op === "set") editor.set(edit.path, edit.value);
    else if (edit.op === "insert") editor.insert(edit.path, edit.value);
    else if (edit.op === "remove") editor.remove(edit.path);
    else editor.rename(edit.path, edit.to);
  }
  return editor.tree.source;
}

const refusal = (path: DocumentPath, reason: string): GraphError =>
  new GraphError("cannot-edit", `Cannot change ${path.join(".") || "the file"}: ${reason}`);

class Editor {
  tree: Tree;

  constructor(source: string) {
    this.tree = new Tree(source);
    if (this.tree.document.errors.length > 0)
      throw refusal([], "it is not valid YAML or JSON. Fix that first.");
  }

  set(path: DocumentPath, value: Json): void {
    const old = valueAt(this.tree.value, path);
    if (isSame(old, value)) return;
    const [above, step] = [path.slice(0, -1), path.at(-1)];
    const parent = valueAt(this.tree.value, above);
    if (step !== undefined && isList(parent) && old === undefined) this.insert(path, value);
    else if (step !== undefined && !isList(parent) && !isObject(parent)) this.set(above, { [step]: value });
    else if (this.#reach(above) && step !== undefined && !this.tree.entryAt(path)) this.#add(path, value);
    else if (!this.#isFilled(path)) this.#replace(path, value);
    else if (isObject(old) && isObject(value)) this.#setPairs(path, old, value);
    else if (isList(old) && isList(value)) this.#setItems(path, old, value);
    else this.#replace(path, value);
  }

  insert(path: DocumentPath, value: Json): void {
    const above = path.slice(0, -1);
    const [list, index] = [valueAt(this.tree.value, above) ?? undefined, Number(path.at(-1))];
    if (list === undefined && index === 0) this.set(above, [value]);
    else if (!isList(list) || !Number.isInteger(index) || index < 0 || index > list.length)
      throw refusal(path, "there is no such place in a list.");
    else this.#add(path, value);
  }

  remove(path: DocumentPath): void {
    if (valueAt(this.tree.value, path) === undefined) return;
    const above = path.slice(0, -1);
    this.#unmerge(path);
    this.#release(path, true);
    this.#delete(path, withValue(valueAt(this.tree.value, above), path.slice(-1), undefined));
  }

  rename(path: DocumentPath, to: string): void {
    const above = path.slice(0, -1);
    const parent = valueAt(this.tree.value, above);
    if (!isObject(parent) || valueAt(parent, path.slice(-1)) === undefined)
      throw refusal(path, "there is no such key.");
    if (to === path.at(-1)) return;
    if (Object.hasOwn(parent, to)) throw refusal(path, `there is a "${to}" already.`);
    this.#unmerge(path);
    const [from = 0, end = 0] = this.tree.entryAt(path)?.key?.range ?? [];
    const insert = printFlow(to, this.tree.text[from] === '"');
    const written = this.#written();
    const moved = withValue(withValue(written, path, undefined), [...above, to], valueAt(written, path));
    this.#commit(path, [[{ from, to: end, insert }]], moved);
  }

  #setPairs(path: DocumentPath, old: JsonObject, value: JsonObject): void {
    const gone = Object.keys(old).filter((key) => !Object.hasOwn(value, key));
    const added = Object.keys(value).filter((key) => !Object.hasOwn(old, key));
    const place = (object: JsonObject, key: string): number => Object.keys(object).indexOf(key);
    const [from, to] = [gone[0] ?? "", added[0] ?? ""];
    const isRename = gone.length === 1 && added.length === 1 && place(old, from) === place(value, to);
    if (isRename) this.rename([...path, from], to);
    // What was equal is left alone, even if it has followed an anchor since.
    for (const [key, inner] of Object.entries(value))
      if (!isSame(getOwn(old, key), inner)) this.set([...path, key], inner);
    for (const key of gone) this.remove([...path, key]);
  }

  #setItems(path: DocumentPath, old: readonly Json[], value: readonly Json[]): void {
    let at = 0;
    let spare = old.length - value.length;
    for (const item of old) {
      for (; spare < 0 && !isSame(item, value[at]); spare++, at++)
        this.insert([...path, at], value[at] as Json);
      if (isSame(item, value[at])) at++;
      else if (spare-- > 0) this.remove([...path, at]);
      else {
        spare = 0;
        this.set([...path, at], value[at++] as Json);
      }
    }
    for (; at < value.length; at++) this.insert([...path, at], value[at] as Json);
  }

  #isFilled(path: DocumentPath): boolean {
    const node = this.tree.nodeAt(path);
    return yaml.isCollection(node) && (node.items.length > 0 || this.tree.isJson);
  }

  /** Writes out whatever an alias or a merge key stands for on the way, and gives the collection there. */
  #reach(path: DocumentPath): Collection | undefined {
    for (let length = 1; length <= path.length; length++) {
      const here = path.slice(0, length);
      const [node, value] = [this.tree.nodeAt(here), valueAt(this.tree.value, here) as Json];
      if (node === undefined) this.#add(here, value);
      else if (yaml.isAlias(node)) this.#replace(here, value);
    }
    const node = this.tree.nodeAt(path);
    return yaml.isCollection(node) ? node : undefined;
  }

  /** A key that a merge supplies would come back, so the merge is written out. */
  #unmerge(path: DocumentPath): void {
    const above = path.slice(0, -1);
    this.#reach(above);
    const merge = this.tree.nodeAt([...above, "<<"]);
    if (!merge) return;
    const bases = [merge.toJS(this.tree.document)].flat() as Json[];
    if (!bases.some((base) => valueAt(base, path.slice(-1)) !== undefined)) return;
    for (const [key, value] of Object.entries(valueAt(this.tree.value, above) as JsonObject))
      if (!this.tree.entryAt([...above, key])) this.#add([...above, key], value);
    this.#release([...above, "<<"], true);
    this.#delete([...above, "<<"], {});
  }

  /** Before anchors go, their aliases elsewhere are written out. */
  #release(path: DocumentPath, withOwn: boolean): void {
    for (let found = this.#dependant(path, withOwn); found; found = this.#dependant(path, withOwn))
      this.#replace(...found);
  }

  #dependant(path: DocumentPath, withOwn: boolean): [DocumentPath, Json] | undefined {
    const { document } = this.tree;
    const doomed = this.tree.nodeAt(path);
    if (!doomed || !this.tree.text.includes("&")) return undefined;
    const inside = new Set<unknown>();
    yaml.visit(doomed, { Node: (_, node) => void inside.add(node) });
    const isLost = (anchored: unknown): boolean => inside.has(anchored) && (withOwn || anchored !== doomed);
    const found = this.tree.find(
      (node) => yaml.isAlias(node) && !inside.has(node) && isLost(node.resolve(document)),
    );
    return found && [found, this.tree.nodeAt(found)?.toJS(document)];
  }

  #replace(path: DocumentPath, value: Json): void {
    // Only a map can be merged, so what merges this one keeps it as it was.
    const endsMap = yaml.isMap(this.tree.nodeAt(path)) && !isObject(value);
    this.#release(path, endsMap && this.tree.text.includes("<<"));
    const { tree } = this;
    const [parent, entry] = [tree.nodeAt(path.slice(0, -1)) as Collection, tree.entryAt(path)];
    const ways =
      path.length > 0 && entry ? replacements(tree, parent, entry, value) : [wholeFile(tree, value)];
    this.#commit(path, ways, withValue(this.#written(), path, value));
  }

  #add(path: DocumentPath, value: Json): void {
    const above = path.slice(0, -1);
    const parent = this.#reach(above) as Collection;
    const key = yaml.isMap(parent) ? String(path.at(-1)) : undefined;
    const index = key === undefined ? Number(path.at(-1)) : parent.items.length;
    const old = writtenValue(parent);
    const grown = isList(old) ? old.toSpliced(index, 0, value) : withValue(old, path.slice(-1), value);
    // `{}` is how an empty block is written, and no wish for brackets.
    if (parent.items.length === 0 && !this.tree.isJson) this.#replace(above, grown);
    else
      this.#commit(
        path,
        additions(this.tree, parent, index, key, value),
        withValue(this.#written(), above, grown),
      );
  }

  #delete(path: DocumentPath, empty: Json): void {
    const above = path.slice(0, -1);
    const parent = this.tree.nodeAt(above) as Collection;
    const index = this.tree.entries(parent).findLastIndex(({ name }) => String(name) === String(path.at(-1)));
    if (parent.items.length === 1 && !parent.flow) this.#replace(above, empty);
    else this.#commit(path, removals(this.tree, parent, index), withValue(this.#written(), path, undefined));
  }

  #written(): Json {
    return writtenValue(this.tree.document.contents);
  }

  /** Takes the first way whose text reads back as wanted. */
  #commit(path: DocumentPath, ways: Iterable<Splice[]>, wanted: Json): void {
    for (const splices of ways) {
      const tree = new Tree(spliceSource(this.tree.source, splices));
      if (tree.document.errors.length > 0 || !isSame(writtenValue(tree.document.contents), wanted)) continue;
      this.tree = tree;
      return;
    }
    throw refusal(path, "the way that it is written cannot be kept. Change it in the source.");
  }
}

function wholeFile(tree: Tree, value: Json): Splice[] {
  const root = tree.document.contents;
  const insert = tree.isJson ? JSON.stringify(value, null, tree.unit) : printValue(value);
  if (root) return [{ from: root.range[0], to: tree.endOf(root), insert }];
  const end = tree.text.length;
  return [{ from: end, to: end, insert: `${tree.startsLine(end) ? "" : "\n"}${insert}\n` }];
}
