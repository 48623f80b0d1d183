/** A set of positions, as sorted `[from, to)` ranges. What comes before a node is nearly always a few ranges. */
export type Spans = readonly (readonly [from: number, to: number])[];

export function union(sets: readonly Spans[]): Spans {
  const merged: [number, number][] = [];
  for (const [from, to] of sets.flat().sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else if (from < to) merged.push([from, to]);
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
