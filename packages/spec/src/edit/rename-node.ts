import { GraphError } from "../errors/graph-error.ts";
import { isList, isObject, type Json } from "../json/values.ts";
import type { DocumentPath } from "../locator.ts";
import { NODE_ID } from "../v1/keys.ts";
import { type Edit, editSource } from "./edit.ts";
import { Tree } from "./tree.ts";
import { valueAt } from "./values.ts";

/** A reference to a node, or a string literal, which is passed over. */
const REFERENCE =
  /(?<![\w.])(results|received)\s*(?:\.\s*([\p{L}\p{M}\p{N}_]+)|\[\s*(["'])(.*?)\3\s*\])|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/gu;
const PLACEHOLDER = /\{\{(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^"'])*?\}\}/g;
/** Names that CEL does not take after a dot. */
const KEYWORD = /^(in|true|false|null)$/;

/** Renames a top-level node of a version 1 file, in the wiring and in expressions too. Prompt files are not read. */
export function renameNode(source: string, from: string, to: string): string {
  if (!NODE_ID.test(to) || to.startsWith("x-"))
    throw new GraphError("cannot-edit", "An id has letters, digits, _ and -, and does not start with x-.");
  const renamed = editSource(source, [{ op: "rename", path: ["nodes", from], to }]);
  const tree = new Tree(renamed);
  const file = tree.value;
  const edits: Edit[] = [];

  const inExpression = (text: string): string =>
    text.replace(REFERENCE, (whole, scope, name, quote = "'", quoted) => {
      if ((name ?? quoted) !== from) return whole;
      const isName = name !== undefined && /^[A-Za-z_]\w*$/.test(to) && !KEYWORD.test(to);
      return isName ? `${scope}.${to}` : `${scope}[${quote}${to}${quote}]`;
    });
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
      // An inline child's nodes have names of their own.
      if (["nodes", "title", "description"].includes(key) || key.startsWith("x-")) continue;
      if (key === "each") inNode([...path, key]);
      else
        eachLeaf([...path, key], (leaf, at) => {
          const rest = at.slice(path.length + 1);
          if (key === "next" && rest[1] === "description") return leaf;
          if (key === "next" || key === "reset" || (key === "on_failure" && rest.length > 0))
            return String(leaf) === from ? to : leaf;
          if (typeof leaf !== "string") return leaf;
          return key === "rules" && rest[1] === "if"
            ? inExpression(leaf)
            : leaf.replace(PLACEHOLDER, inExpression);
        });
    }
  };

  eachLeaf(["start"], (leaf) => (String(leaf) === from ? to : leaf));
  for (const id of Object.keys(valueAt(file, ["nodes"]) as object))
    if (!id.startsWith("x-")) inNode(["nodes", id]);
  inNode(["defaults"]);
  inNode(["finally"]);
  return editSource(renamed, edits);
}
