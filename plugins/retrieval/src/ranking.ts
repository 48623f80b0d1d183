import type { Hit } from "./backend.ts";

/** How many of each ranking are merged, at least. */
export const CANDIDATES = 50;

/** The mean of each passage's scores in the rankings, with each ranking scaled to run from 0 to 1. */
export function merged(byMeaning: Hit[] | undefined, byWords: Hit[] | undefined): Hit[] {
  // BM25 starts at 0 for a passage that shares no word. A cosine has no such floor, so the last candidate is it.
  const rankings = [
    ...(byMeaning ? [scaled(byMeaning, byMeaning.at(-1)?.score ?? 0)] : []),
    ...(byWords ? [scaled(byWords, 0)] : []),
  ];
  const hits = new Map<string, Hit>();
  for (const hit of rankings.flat()) {
    const key = `${hit.position} ${hit.source}`;
    hits.set(key, { ...hit, score: (hits.get(key)?.score ?? 0) + hit.score / rankings.length });
  }
  return [...hits.values()].sort((a, b) => b.score - a.score);
}

function scaled(hits: Hit[], floor: number): Hit[] {
  const range = (hits[0]?.score ?? 0) - floor;
  return hits.map((hit) => ({ ...hit, score: range > 0 ? (hit.score - floor) / range : 1 }));
}
