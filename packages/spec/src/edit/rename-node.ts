import { GraphError } from "../errors/graph-error.ts";
import { isList, isObject, type Json } from "../json/values.ts";
import type { DocumentPath } from "../locator.ts";
import { NODE_ID } from "../v1/keys.ts";
import { mayBeNote } from "../v1/notes.ts";
import { type Edit, editSource } from "./edit.ts";
import { type Rewrite, rewriteExpression, rewriteTemplates } from "./node-references.ts";
import { type Collection, Tree } from "./tree.ts";
import { valueAt } from "./values.ts";

/** Names that CEL does not take after a dot. */
const KEYWORD = /^(in|true|false|null)$/;

/** Renames a top-level node of a version 1 file, in the wiring and in expressions too. Prompt files are not read. */
export function renameNode(source: string, from: string, to: string): string {
  if (!NODE_ID.test(to))
    throw new GraphError("cannot-edit", "An id has letters, digits, _ and -, and nothing else.");
  const renamed = editSource(source, [{ op: "rename", path: ["nodes", from], to }]);
  const tree = new Tree(renamed);
  const file = tree.value;
  const edits: Edit[] = [];

  const rewrite: Rewrite = ({ id, scope, quote }) => {
    if (id !== from) return undefined;
    const isName = quote === undefined && /^[A-Za-z_]\w*$/.test(to) && !KEYWORD.test(to);
    return isName ? `${scope}.${to}` : `${scope}[${quote ?? "'"}${to}${quote ?? "'"}]`;
  };
  const eachLeaf = (path: DocumentPath, change: (leaf: Json, path: DocumentPath) => Json): void => {
    const value = valueAt(file, path);
    if (isList(value)) for (const index of value.keys()) eachLeaf([...path, index], change);
    else if (isObject(value)) for (const key of Object.keys(value)) eachLeaf([...path, key], change);
    else if (value !== undefined && change(value, path) !== value)
      edits.push({ op: "set", path: tree.origin(path), value: change(value, path) });
  };
  const inNode = (path: DocumentPath): void => {
    const node = valueAt(file, path);
    for (const key of isObject(node) ? Object.keys(node) : []) {
      // An inline child's nodes have names of their own, and the other keys hold plain text.
      if (["nodes", "title", "description", "examples"].includes(key) || key.startsWith("x-")) continue;
      if (key === "each") inNode([...path, key]);
      else
        eachLeaf([...path, key], (leaf, at) => {
          const rest = at.slice(path.length + 1);
          if (key === "next" && rest[1] === "description") return leaf;
          if (key === "next" || key === "reset" || (key === "on_failure" && rest.length > 0))
            return String(leaf) === from ? to : leaf;
          if (typeof leaf !== "string") return leaf;
          return key === "when" || (key === "rules" && rest[1] === "if")
            ? rewriteExpression(leaf, rewrite)
            : rewriteTemplates(leaf, rewrite);
        });
    }
  };

  eachLeaf(["start"], (leaf) => (String(leaf) === from ? to : leaf));
  const keysOf = (key: string): string[] => Object.keys(valueAt(file, [key]) ?? {});
  for (const id of keysOf("nodes")) inNode(["nodes", id]);
  for (const alias of keysOf("tools")) {
    eachLeaf(["tools", alias, "with"], (leaf) => rewriteTemplates(leaf, rewrite));
    eachLeaf(["tools", alias, "approve"], (leaf) =>
      typeof leaf === "string" ? rewriteExpression(leaf, rewrite) : leaf,
    );
  }
  // Without `start`, a run begins at the first node whose id does not start with x-. It must go on beginning there.
  const first = (text: string): string | undefined => {
    const written = new Tree(text);
    const nodes = written.nodeAt(written.origin(["nodes"])) as Collection;
    return written
      .entries(nodes)
      .map(({ name }) => String(name))
      .find((id) => !mayBeNote(id) && id !== "<<");
  };
  if (mayBeNote(from) !== mayBeNote(to) && valueAt(file, ["start"]) === undefined) {
    const start = first(source) === from ? to : first(source);
    if (start !== undefined && start !== first(renamed))
      edits.push({ op: "set", path: ["start"], value: start });
  }
  inNode(["defaults"]);
  inNode(["finally"]);
  return editSource(renamed, edits);
}
