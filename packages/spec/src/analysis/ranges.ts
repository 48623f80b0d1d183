/**
 * A set of steps, as sorted `[from, to)` ranges of their positions. The steps before a node nearly always fit in a
 * few ranges, so all such sets together stay linear in the size of the graph.
 */
export type Ranges = readonly Range[];
type Range = readonly [from: number, to: number];

export function union(sets: readonly Ranges[]): Ranges {
  if (sets.length === 1) return sets[0] as Ranges;
  const all: Range[] = [];
  for (const set of sets) for (const range of set) all.push(range);
  const merged: Range[] = [];
  for (const range of all.sort((a, b) => a[0] - b[0])) {
    const last = merged[merged.length - 1];
    if (!last || range[0] > last[1]) {
      if (range[0] < range[1]) merged.push(range);
    } else if (range[1] > last[1]) merged[merged.length - 1] = [last[0], range[1]];
  }
  return merged;
}

/** The positions below `end` that are not in the set. */
export function gaps(ranges: Ranges, end: number): Ranges {
  const between = [...ranges, [end, end] as const].map(
    ([from], at) => [ranges[at - 1]?.[1] ?? 0, Math.min(from, end)] as const,
  );
  return between.filter(([from, to]) => from < to);
}

export function intersection(sets: readonly Ranges[]): Ranges {
  return gaps(union(sets.map((ranges) => gaps(ranges, Infinity))), Infinity);
}

/** Where an item at `position` belongs in a sorted list. */
export function indexFor(sorted: readonly { position: number }[], position: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle]?.position as number) < position) low = middle + 1;
    else high = middle;
  }
  return low;
}
