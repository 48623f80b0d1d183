import type { Hit } from "./backend.ts";

/** How many of each ranking are merged, at least. */
export const CANDIDATES = 50;

/** Ranks by the mean of each passage's scores in the rankings that there are. */
export function merged(byMeaning: Hit[] | undefined, byWords: Hit[] | undefined): Hit[] {
  const rankings = [byMeaning && rescaled(byMeaning), byWords].filter((ranking) => ranking !== undefined);
  const hits = new Map<string, Hit>();
  for (const hit of rankings.flat()) {
    const key = `${hit.position} ${hit.source}`;
    hits.set(key, { ...hit, score: (hits.get(key)?.score ?? 0) + hit.score / rankings.length });
  }
  return [...hits.values()].sort((a, b) => b.score - a.score);
}

/** Each model's cosines have a range of their own, so they are made to run from 1 down to 0. */
function rescaled(hits: Hit[]): Hit[] {
  const floor = hits.at(-1)?.score ?? 0;
  const range = (hits[0]?.score ?? 0) - floor;
  return hits.map((hit) => ({ ...hit, score: range > 0 ? (hit.score - floor) / range : 1 }));
}
