import { weightOf } from "./size.ts";
import type { Json } from "./values.ts";

// Cuts a text or a list where its content says, and not at fixed lengths. Two values that have a long stretch in
// common then have its pieces in common, wherever it lies in each. Stores hold such pieces, so other numbers here
// would have them keep every value once more.

/** A piece weighs at least `LEAST`, and then goes on for `MEAN` on average. */
const LEAST = 512;
const MEAN = 384;
const MOST = 4096;
/** An odd number with well-mixed bits. */
const MIX = 0x9e3779b1;

/** The end of the piece that begins at `from`: the first place where a hash of the last 32 characters is small. */
export function endOfPiece(text: string, from: number): number {
  const last = Math.min(from + MOST, text.length);
  let end = Math.min(from + LEAST, last);
  for (let hash = 0; end < last; ) {
    hash = ((hash << 1) + Math.imul(text.charCodeAt(end++), MIX)) | 0;
    if (hash >>> 0 < 2 ** 32 / MEAN) break;
  }
  return end;
}

function hashOf(value: Json): number {
  if (typeof value === "number") return Math.imul(value * 1000 + 1, MIX);
  const text = typeof value === "string" ? value : JSON.stringify(value);
  let hash = 1;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash + text.charCodeAt(at), MIX);
  return hash;
}

/** Cuts between items, each of which weighs `extra` more than it holds. The heavier one is, the likelier it ends a piece. */
export function cutList<Item extends Json>(items: readonly Item[], extra: number): Item[][] {
  const pieces: Item[][] = [];
  for (let at = 0, from = 0, total = 0; at < items.length; ) {
    const item = items[at++] as Item;
    const weight = extra + weightOf(item);
    total += weight;
    const isEnd = total >= LEAST && (hashOf(item) >>> 0) / 2 ** 32 < weight / MEAN;
    if (!isEnd && total < MOST && at < items.length) continue;
    pieces.push(items.slice(from, at));
    from = at;
    total = 0;
  }
  return pieces;
}
