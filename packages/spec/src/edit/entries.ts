import * as yaml from "yaml";
import type { Json } from "../json/values.ts";
import { printFlow } from "./print.ts";
import { printAfterMark, printInFlow } from "./replace.ts";
import type { Splice } from "./splice.ts";
import type { Collection, Entry, Tree } from "./tree.ts";

const put = (at: number, insert: string): Splice => ({ from: at, to: at, insert });
const cut = (from: number, to: number): Splice => ({ from, to, insert: "" });

/** Ways to add an entry so that it is number `index`. A list's has no `key`. */
export function* additions(
  tree: Tree,
  parent: Collection,
  index: number,
  key: string | undefined,
  value: Json,
): Generator<Splice[]> {
  const entries = tree.entries(parent);
  const name = key === undefined ? undefined : printFlow(key, tree.isJson);
  if (parent.flow) {
    yield addInFlow(tree, parent, entries, index, name === undefined ? "" : `${name}: `, value);
    return;
  }
  const [first, second] = entries as [Entry, Entry?];
  const previous = entries[index - 1];
  const indent = tree.indentAt(first.start);
  const isSpaced = second && /^\n\n/.test(tree.text.slice(tree.lineEnd(first.end)));
  const isInline = entries.every(({ node }) => yaml.isMap(node) && node.flow);
  const printed = printAfterMark(tree, key !== undefined, first.start, value);
  const gaps = isSpaced && printed.includes("\n") ? ["\n\n", "\n"] : ["\n"];
  for (const text of [...(isInline ? [] : [printed]), ` ${printFlow(value)}`, ` ${printFlow(value, true)}`]) {
    const entry = `${name === undefined ? "-" : `${name}:`}${text}`;
    for (const gap of gaps)
      yield [
        previous
          ? put(tree.lineEnd(previous.end), gap + indent + entry)
          : put(first.start, entry + gap + indent),
      ];
  }
}

function addInFlow(
  tree: Tree,
  parent: Collection,
  entries: Entry[],
  index: number,
  head: string,
  value: Json,
): Splice[] {
  const [open, close] = parent.range;
  const neighbour = entries[index] ?? entries.at(-1);
  if (!neighbour) {
    const entry = head + printFlow(value, tree.isJson);
    if (tree.text.slice(open + 1, close - 1).trim() !== "") return [put(open + 1, entry)];
    const indent = /^[ \t]*/.exec(tree.before(open))?.[0] ?? "";
    const isTall = tree.isJson && typeof value === "object" && tree.text.trim().includes("\n");
    const insert = isTall ? `\n${indent}${tree.unit}${entry}\n${indent}` : head ? ` ${entry} ` : entry;
    return [{ from: open + 1, to: close - 1, insert }];
  }
  const entry = head + printInFlow(tree, neighbour, value);
  const gap = tree.startsLine(neighbour.start) ? `\n${tree.indentAt(neighbour.start)}` : " ";
  if (index < entries.length) return [put(neighbour.start, `${entry},${gap}`)];
  const lineEnd = tree.lineEnd(neighbour.end);
  // A comment stays on the line of the entry that it is about.
  const rest = gap === " " ? null : /^\s*(,?)\s*(#.*)?$/.exec(tree.text.slice(neighbour.end, lineEnd));
  if (!rest) return [put(neighbour.end, `,${gap}${entry}`)];
  return rest[1] ? [put(lineEnd, `${gap}${entry},`)] : [put(neighbour.end, ","), put(lineEnd, gap + entry)];
}

/** Ways to take an entry out. A block collection must have another. */
export function* removals(tree: Tree, parent: Collection, index: number): Generator<Splice[]> {
  const entries = tree.entries(parent);
  const [previous, entry, next] = [entries[index - 1], entries[index] as Entry, entries[index + 1]];
  const lineEnd = tree.lineEnd(entry.end);
  const lines = (to: number): Splice => {
    const from = tree.lineStart(entry.start);
    return from === 0 ? cut(0, to + 1) : cut(from - 1, to);
  };
  if (parent.flow) {
    const rest = /^\s*(,?)\s*(#.*)?$/.exec(tree.text.slice(entry.end, lineEnd));
    if (!previous && !next) yield [cut(parent.range[0] + 1, parent.range[1] - 1)];
    if (rest && tree.startsLine(entry.start)) {
      const comma = previous && !next && !rest[1] ? tree.text.indexOf(",", previous.end) : -1;
      yield comma < 0 ? [lines(lineEnd)] : [cut(comma, comma + 1), lines(lineEnd)];
    }
    if (next) yield [cut(entry.start, next.start)];
    else if (previous) yield [cut(previous.end, entry.end)];
    return;
  }
  if (tree.startsLine(entry.start)) {
    // One of the empty lines around it goes too.
    const isBlankBefore = tree.text[tree.lineStart(entry.start) - 2] === "\n";
    const isBlankAfter = tree.text[lineEnd + 1] === "\n";
    const whole = lines(lineEnd);
    if (isBlankBefore && (isBlankAfter || lineEnd + 1 >= tree.text.length))
      yield [cut(whole.from - 1, whole.to)];
    else if (isBlankAfter && !previous) yield [lines(lineEnd + 1)];
    yield [whole];
    // A block of text above would take in the comments and empty lines that follow, unless they move left or go.
    const following = /^(\n[ \t]*(#.*)?(?=\n|$))*/.exec(tree.text.slice(lineEnd))?.[0] ?? "";
    const insert = following.replace(/\n\s*(?=#)/g, "\n").replace(/\s+$/, "");
    const to = Math.min(lineEnd + following.length, tree.text.replace(/\n$/, "").length);
    yield [{ from: whole.from, to, insert }];
  }
  if (next) yield [cut(entry.start, next.start)];
}
