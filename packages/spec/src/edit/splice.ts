/** Offsets count in the `plainText` of the file. */
export interface Splice {
  from: number;
  to: number;
  insert: string;
}

/** Applies splices that do not overlap. Other lines keep their own line ends, and new ones get the file's first. */
export function spliceSource(source: string, splices: readonly Splice[]): string {
  const lineEnd = /\r\n?|\n/.exec(source)?.[0] ?? "\n";
  let [at, plainAt] = [source.startsWith("\uFEFF") ? 1 : 0, 0];
  const seek = (offset: number): number => {
    for (; plainAt < offset; plainAt++) at += source.startsWith("\r\n", at) ? 2 : 1;
    return at;
  };
  let [result, kept] = ["", 0];
  for (const { from, to, insert } of splices.toSorted((a, b) => a.from - b.from)) {
    result += source.slice(kept, seek(from)) + insert.replaceAll("\n", lineEnd);
    kept = seek(to);
  }
  return result + source.slice(kept);
}

/** The one splice that makes `after` of `before`, without what they share at either end. */
export function difference(before: string, after: string): Splice {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (tail < most - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}
