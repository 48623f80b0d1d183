import type { JsonObject } from "@graph/spec";
import { findLoops, Wiring } from "@graph/spec/internal";
import { isObject } from "@graph/spec/json";
import type { DiagramEdge } from "../../canvas/diagram.ts";

/** The loops of a version 1 graph as it is drawn. */
export interface Loops {
  leadsBack(edge: DiagramEdge): boolean;
  /** Undefined if the edge is in no loop. `node` bounds that loop, or could. */
  boundOf(edge: DiagramEdge): { node?: string } | undefined;
}

export function loopsOf(
  nodes: ReadonlyMap<string, JsonObject>,
  edges: readonly DiagramEdge[],
  start: string[],
): Loops {
  const next = new Map([...nodes.keys()].map((id) => [id, [] as string[]]));
  for (const { from, to } of edges) if (nodes.has(to)) next.get(from)?.push(to);
  const wired = [...next].map(([id, to]) => ({ id, next: to }));
  const loops = findLoops(new Wiring(wired, start)) ?? [];
  const innermost = new Map(loops.flatMap((loop) => loop.nodes.map((id) => [id, loop] as const)));
  function around(id: string): typeof loops {
    const found = [];
    for (let loop = innermost.get(id); loop; loop = loops[loop.parent ?? -1]) found.push(loop);
    return found;
  }
  return {
    leadsBack: ({ from, to }) => around(from).some(({ head }) => head === to),
    boundOf({ from, to }) {
      const loop = around(from).find((each) => around(to).includes(each));
      if (!loop) return undefined;
      const choosers = [from, ...loop.nodes].filter((id) => isObject(nodes.get(id)?.next));
      const isBounded = (id: string): boolean => nodes.get(id)?.on_exhausted !== undefined;
      const canLeave = (id: string): boolean =>
        edges.some((edge) => edge.from === id && !around(edge.to).includes(loop));
      const own = choosers.filter((id) => loop.nodes.includes(id));
      return { node: own.find(isBounded) ?? choosers.find(canLeave) ?? choosers[0] };
    },
  };
}
