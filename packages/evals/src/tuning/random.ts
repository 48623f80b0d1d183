import { createHash } from "node:crypto";

/** Gives a number from 0 up to 1. */
export type Random = () => number;

/** Each purpose has numbers of its own, so that a change in one part of a search leaves the other parts cached. */
export function seeded(seed: number, purpose: string): Random {
  let count = 0;
  return () => createHash("sha256").update(`${seed} ${purpose} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

export function shuffled<T>(items: readonly T[], random: Random): T[] {
  return items
    .map((item) => ({ item, place: random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return [...groups.values()];
}
