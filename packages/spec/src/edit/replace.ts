import * as yaml from "yaml";
import type { Json } from "../json/values.ts";
import { hang, printFlow, printValue } from "./print.ts";
import { difference, type Splice } from "./splice.ts";
import type { Collection, Entry, Tree } from "./tree.ts";

/** Ways to give an entry a new value, the one that keeps the most first. */
export function* replacements(
  tree: Tree,
  parent: Collection,
  entry: Entry,
  value: Json,
): Generator<Splice[]> {
  const { node, lead, end } = entry;
  const isBlank = !node || node.range[0] === node.range[1];
  const from = isBlank ? end : node.range[0];
  const inPlace = (insert: string): Splice[] => [{ from, to: end, insert: isBlank ? ` ${insert}` : insert }];
  const isBlock = yaml.isCollection(node) ? !node.flow : /^[|>]/.test(tree.text.slice(from, end));

  if (yaml.isScalar(node) && typeof node.value === "string" && typeof value === "string") {
    if (tree.text.slice(from, end).includes("\n")) yield withinText(tree, node, node.value, value);
    if (node.type === "QUOTE_DOUBLE" && (parent.flow || !value.includes("\n")))
      yield inPlace(JSON.stringify(value));
    if (node.type === "QUOTE_SINGLE" && !value.includes("\n"))
      yield inPlace(`'${value.replaceAll("'", "''")}'`);
  }
  if (parent.flow) {
    yield inPlace(printInFlow(tree, entry, value));
    yield [
      {
        from: lead,
        to: end,
        insert: `${entry.key && tree.text[lead - 1] !== ":" ? ":" : ""} ${printFlow(value, true)}`,
      },
    ];
    return;
  }

  const hasContent = yaml.isCollection(node) && node.items.length > 0;
  if (hasContent && node.flow && typeof value === "object") yield inPlace(printFlow(value));
  const printed = printAfterMark(tree, entry.key !== undefined, entry.start, value);
  if (!isBlock && !printed.includes("\n") && !(entry.key === undefined && printed.includes(": ")))
    yield inPlace(printed.trimStart());

  // The anchor and the comment on the entry's first line stay there.
  const anchor = node && !yaml.isAlias(node) && node.anchor ? ` &${node.anchor}` : "";
  const firstLine = tree.text.slice(isBlock ? lead : end, tree.lineEnd(isBlock ? lead : end));
  const comment = /^(?:\s*(?:[&!]\S+|[|>][\d+-]*))*?(\s+#.*)$/.exec(firstLine)?.[1] ?? "";
  const to = isBlock ? end : tree.lineEnd(end);
  for (const text of [printed, ` ${printFlow(value)}`, ` ${printFlow(value, true)}`])
    yield [{ from: lead, to, insert: anchor + text.replace(/$/m, () => comment) }];
}

/** Changes only the characters that differ, so that a folded text keeps its line breaks. */
function withinText(tree: Tree, node: yaml.Scalar.Parsed, before: string, after: string): Splice[] {
  const change = difference(before, after);
  const [start] = node.range;
  const isBlock = node.type?.startsWith("BLOCK");
  const body = isBlock ? tree.lineEnd(start) + 1 : node.type === "PLAIN" ? start : start + 1;
  const indent = /^\n*( *)/.exec(tree.text.slice(tree.lineEnd(start) + 1))?.[1] ?? "";
  // Folding and indentation change only white space, so the other characters line up one to one.
  const place = (offset: number): number => {
    const head = before.slice(0, offset);
    let at = body;
    for (let left = head.replace(/\s/g, "").length; left > 0 && at < tree.text.length; at++)
      if (/\S/.test(tree.text[at] as string)) left--;
    if (head === head.trimEnd() && head !== "") return at;
    const gap = /^\s*/.exec(tree.text.slice(at))?.[0].length ?? 0;
    return /^\S/.test(before.slice(offset)) ? at + gap : at + head.length - head.trimEnd().length;
  };
  const [from, to] = [place(change.from), place(change.to)];
  return [{ from, to: Math.max(from, to), insert: change.insert.replaceAll("\n", `\n${indent}`) }];
}

/** What follows the `:` or the `-` of a block entry that begins at `start`. */
export function printAfterMark(tree: Tree, isPair: boolean, start: number, value: Json): string {
  const step = Math.max(2, tree.unit.length);
  const printed = isPair ? printValue({ k: value }, step).slice(2) : printValue([value, {}]).slice(1, -5);
  return hang(printed, tree.indentAt(start));
}

/** In JSON, it takes several lines if the entry that it joins or replaces does, or if it is long. */
export function printInFlow(tree: Tree, { start, end }: Entry, value: Json): string {
  const line = printFlow(value, tree.isJson);
  if (!tree.isJson || !tree.startsLine(start) || (line.length <= 80 && tree.lineEnd(start) >= end))
    return line;
  return hang(JSON.stringify(value, null, tree.unit), tree.indentAt(start));
}
