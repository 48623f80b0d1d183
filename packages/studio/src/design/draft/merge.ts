import { type Json, parseDocument } from "@graph/spec";
import { isSame } from "@graph/spec/internal";
import { getOwn, isList, isObject } from "@graph/spec/json";

/** `insert` stands in place of the base's pieces from `from` up to `to`. */
interface Hunk {
  from: number;
  to: number;
  insert: string;
}

const LINES = /[^\n]*\n|[^\n]+/g;
const WORDS = /[\p{L}\p{N}_.]+|./gsu;
const CONFLICT = Symbol("conflict");

/** Where each piece is. One that occurs twice has no place. */
function places(pieces: readonly string[]): Map<string, number | undefined> {
  const found = new Map<string, number | undefined>();
  for (const [at, piece] of pieces.entries()) found.set(piece, found.has(piece) ? undefined : at);
  return found;
}

/** Drops what is equal at both ends, and splits the rest at a piece that each side has once. */
function hunksOf(base: readonly string[], other: readonly string[], offset = 0): Hunk[] {
  const most = Math.min(base.length, other.length);
  let [head, tail] = [0, 0];
  while (head < most && base[head] === other[head]) head++;
  while (head + tail < most && base.at(-1 - tail) === other.at(-1 - tail)) tail++;
  const [old, now] = [base.slice(head, base.length - tail), other.slice(head, other.length - tail)];
  const from = offset + head;
  if (old.length + now.length === 0) return [];
  const inNow = places(now);
  const shared = [...places(old)].filter(([piece, at]) => at !== undefined && inNow.get(piece) !== undefined);
  const [piece, at] = shared[shared.length >> 1] ?? [];
  if (piece === undefined || at === undefined) return [{ from, to: from + old.length, insert: now.join("") }];
  const there = inNow.get(piece) as number;
  return [
    ...hunksOf(old.slice(0, at), now.slice(0, there), from),
    ...hunksOf(old.slice(at + 1), now.slice(there + 1), from + at + 1),
  ];
}

/** Where both sides add at one place, `first` comes first. */
function mergePieces(pattern: RegExp, base: string, first: string, second: string): string | undefined {
  const split = (text: string): string[] => text.match(pattern) ?? [];
  const pieces = split(base);
  const hunks = [first, second].flatMap((side) => hunksOf(pieces, split(side)));
  let merged = "";
  let last: Hunk | undefined;
  for (const hunk of hunks.sort((a, b) => a.from - b.from || a.to - b.to)) {
    if (last && isSame({ ...last }, { ...hunk })) continue;
    if (last && hunk.from < last.to) return undefined;
    merged += pieces.slice(last?.to, hunk.from).join("") + hunk.insert;
    last = hunk;
  }
  return merged + pieces.slice(last?.to).join("");
}

type Value = Json | undefined;

function mergeValues(base: Value, mine: Value, theirs: Value): Value | typeof CONFLICT {
  if (isSame(base, mine)) return theirs;
  if (isSame(base, theirs) || isSame(mine, theirs)) return mine;
  if (isList(base) && isList(mine) && isList(theirs)) {
    if (mine.length !== base.length || theirs.length !== base.length) return CONFLICT;
    const items = base.map((item, at) => mergeValues(item, mine[at], theirs[at]));
    return items.includes(CONFLICT) ? CONFLICT : (items as Json[]);
  }
  if (!isObject(base) || !isObject(mine) || !isObject(theirs)) return CONFLICT;
  const pairs = Object.keys({ ...mine, ...theirs }).map(
    (key) => [key, mergeValues(getOwn(base, key), getOwn(mine, key), getOwn(theirs, key))] as const,
  );
  if (pairs.some(([, value]) => value === CONFLICT)) return CONFLICT;
  return Object.fromEntries(pairs.filter(([, value]) => value !== undefined)) as Json;
}

/** The text with both sides' changes to `base`. Undefined if they change the same thing. */
export function merge(base: string, mine: string, theirs: string): string | undefined {
  if (mine === base || mine === theirs) return theirs;
  if (theirs === base) return mine;
  const read = (text: string): Value => parseDocument(text, "graph").document?.value;
  const values = [read(base), read(mine), read(theirs)] as const;
  if (values.includes(undefined)) return mergePieces(LINES, base, mine, theirs);
  // Texts can fit together and mean something else, as when a key slides under another node.
  const wanted = mergeValues(...values);
  if (wanted === CONFLICT) return undefined;
  for (const pattern of [LINES, WORDS])
    for (const [first, second] of [
      [mine, theirs],
      [theirs, mine],
    ] as const) {
      const merged = mergePieces(pattern, base, first, second);
      if (merged !== undefined && isSame(read(merged), wanted)) return merged;
    }
  return undefined;
}
