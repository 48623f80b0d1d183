/**
 * The sets of vertices that lie on a common cycle, using only edges within `vertices`.
 * This is Tarjan's algorithm, with its own stack so that a long chain cannot overflow the real one.
 */
export function cyclicComponents<V>(vertices: readonly V[], edgesFrom: (vertex: V) => readonly V[]): V[][] {
  interface Mark {
    vertex: V;
    order: number;
    lowest: number;
    edges: readonly V[];
    nextEdge: number;
    placed: boolean;
  }
  const within = new Set(vertices);
  const marks = new Map<V, Mark>();
  const unplaced: Mark[] = [];
  const path: Mark[] = [];
  const components: V[][] = [];

  function enter(vertex: V): void {
    const edges = edgesFrom(vertex).filter((target) => within.has(target));
    const mark = { vertex, order: marks.size, lowest: marks.size, edges, nextEdge: 0, placed: false };
    marks.set(vertex, mark);
    unplaced.push(mark);
    path.push(mark);
  }

  function leave(mark: Mark): void {
    path.pop();
    const caller = path.at(-1);
    if (caller) caller.lowest = Math.min(caller.lowest, mark.lowest);
    if (mark.lowest !== mark.order) return;
    const members = unplaced.splice(unplaced.lastIndexOf(mark));
    for (const member of members) member.placed = true;
    if (members.length > 1 || mark.edges.includes(mark.vertex)) components.push(members.map((m) => m.vertex));
  }

  for (const root of vertices) {
    if (!marks.has(root)) enter(root);
    for (let mark = path.at(-1); mark; mark = path.at(-1)) {
      if (mark.nextEdge === mark.edges.length) {
        leave(mark);
        continue;
      }
      const target = mark.edges[mark.nextEdge++] as V;
      const seen = marks.get(target);
      if (!seen) enter(target);
      else if (!seen.placed) mark.lowest = Math.min(mark.lowest, seen.order);
    }
  }
  return components;
}
