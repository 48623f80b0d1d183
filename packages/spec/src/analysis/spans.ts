/** A set of positions, as sorted `[from, to)` ranges. What comes before a node is nearly always a few ranges. */
export type Spans = readonly Span[];
type Span = readonly [from: number, to: number];

export function union(sets: readonly Spans[]): Spans {
  if (sets.length === 1) return sets[0] as Spans;
  const all: Span[] = [];
  for (const set of sets) for (const span of set) all.push(span);
  const merged: Span[] = [];
  for (const span of all.sort((a, b) => a[0] - b[0])) {
    const last = merged[merged.length - 1];
    if (!last || span[0] > last[1]) {
      if (span[0] < span[1]) merged.push(span);
    } else if (span[1] > last[1]) merged[merged.length - 1] = [last[0], span[1]];
  }
  return merged;
}

/** The positions below `end` that are not in the set. */
export function gaps(spans: Spans, end: number): Spans {
  const between = [...spans, [end, end] as const].map(
    ([from], at) => [spans[at - 1]?.[1] ?? 0, Math.min(from, end)] as const,
  );
  return between.filter(([from, to]) => from < to);
}

export function intersection(sets: readonly Spans[]): Spans {
  return gaps(union(sets.map((spans) => gaps(spans, Infinity))), Infinity);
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
