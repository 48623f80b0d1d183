import type { RunRecord, Visit } from "../record.ts";

/** A visit, with those of its items and children. */
export interface Tree {
  visit: Visit;
  inner: Tree[];
}

/** The same visit in two runs. One of them may lack it. */
export interface Pair {
  key: string;
  node: string;
  /** Which visit of the node it is, from 1, within the visit that it is part of. */
  pass: number;
  isRepeated: boolean;
  sides: [Tree | undefined, Tree | undefined];
  inner: Pair[];
}

function treesOf(record: RunRecord): Tree[] {
  const top: Tree[] = [];
  const latest = new Map<string, Tree>();
  for (const visit of record.visits.values()) {
    const tree = { visit, inner: [] };
    let outer: Tree | undefined;
    for (let path = visit.node; !outer && path.includes("/"); ) {
      path = path.slice(0, path.lastIndexOf("/"));
      outer = latest.get(path);
    }
    (outer?.inner ?? top).push(tree);
    latest.set(visit.node, tree);
  }
  return top;
}

export const visitsIn = ({ visit, inner }: Tree): Visit[] => [visit, ...inner.flatMap(visitsIn)];

/** In the order of the first run. What only the second has comes after the visit that it followed there. */
function pairTrees(both: [Tree[], Tree[]], outerKey: string): Pair[] {
  const pairs = new Map<string, Pair>();
  const following = new Map<Pair | undefined, Pair>();
  for (const side of [0, 1] as const) {
    const passes = new Map<string, number>();
    let last: Pair | undefined;
    for (const tree of both[side]) {
      const { node } = tree.visit;
      const pass = (passes.get(node) ?? 0) + 1;
      passes.set(node, pass);
      const key = `${outerKey}\n${pass} ${node}`;
      let pair = pairs.get(key);
      if (!pair) {
        pair = { key, node, pass, isRepeated: false, sides: [undefined, undefined], inner: [] };
        pairs.set(key, pair);
        const next = following.get(last);
        if (next) following.set(pair, next);
        following.set(last, pair);
      }
      pair.sides[side] = tree;
      last = pair;
    }
  }
  const ordered: Pair[] = [];
  for (let pair = following.get(undefined); pair; pair = following.get(pair)) {
    const [first, second] = pair.sides;
    pair.isRepeated = pairs.has(`${outerKey}\n2 ${pair.node}`);
    pair.inner = pairTrees([first?.inner ?? [], second?.inner ?? []], pair.key);
    ordered.push(pair);
  }
  return ordered;
}

/** Passes are counted within their outer visit, so one more in an inner loop does not shift all that follows. */
export function pairVisits(first: RunRecord, second: RunRecord): Pair[] {
  return pairTrees([treesOf(first), treesOf(second)], "");
}
