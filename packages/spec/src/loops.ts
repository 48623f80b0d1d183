import { cyclicComponents } from "./components.ts";
import { failureTargets, type Loop, type NodeBase, successors } from "./plan/plan.ts";

/** A graph's edges, by node id. */
export class Wiring {
  readonly ids: string[];
  readonly start: ReadonlySet<string>;
  /** The outermost sets of nodes that lie on a common cycle. */
  readonly cycles: readonly string[][];
  readonly #entries = new Map<string, { node: NodeBase; position: number; to: string[]; from: string[] }>();

  constructor(nodes: readonly NodeBase[], start: readonly string[]) {
    this.ids = nodes.map(({ id }) => id);
    this.start = new Set(start);
    for (const [position, node] of nodes.entries()) {
      this.#entries.set(node.id, { node, position, to: successors(node), from: [] });
    }
    for (const id of this.ids)
      for (const target of this.targets(id)) this.#entries.get(target)?.from.push(id);
    this.cycles = cyclicComponents(this.ids, (id) => this.targets(id));
  }

  node(id: string): NodeBase | undefined {
    return this.#entries.get(id)?.node;
  }

  targets(id: string): readonly string[] {
    return this.#entries.get(id)?.to ?? [];
  }

  senders(id: string): readonly string[] {
    return this.#entries.get(id)?.from ?? [];
  }

  inFileOrder(ids: readonly string[]): string[] {
    const position = (id: string): number => this.#entries.get(id)?.position ?? 0;
    return ids.toSorted((a, b) => position(a) - position(b));
  }
}

/** Each level of nesting costs another pass over the nodes inside it. */
export const MAX_LOOP_DEPTH = 256;

/**
 * Each strongly connected set is a loop. Without the edges back to its head, it shows the loops inside.
 * Gives nothing if they are nested more than `MAX_LOOP_DEPTH` deep.
 */
export function findLoops(wiring: Wiring): Loop[] | undefined {
  const loops: Loop[] = [];
  const within = (ids: string[]): string[][] =>
    cyclicComponents(ids, (id) => wiring.targets(id)).map((members) => wiring.inFileOrder(members));

  const pending: { members: string[]; depth: number; parent?: number }[] = wiring.cycles.map((members) => ({
    members: wiring.inFileOrder(members),
    depth: 1,
  }));
  for (const { members, depth, parent } of pending) {
    if (depth > MAX_LOOP_DEPTH) return undefined;
    const inside = new Set(members);
    const isEntry = (id: string): boolean =>
      wiring.start.has(id) || wiring.senders(id).some((from) => !inside.has(from));
    const head = members.find(isEntry) ?? (members[0] as string);
    const inner = within(members.filter((id) => id !== head));
    const nested = new Set(inner.flat());
    const nodes = members.filter((id) => !nested.has(id));
    for (const loop of inner) pending.push({ members: loop, depth: depth + 1, parent: loops.length });
    loops.push(parent === undefined ? { head, nodes } : { head, nodes, parent });
  }
  return loops;
}

/**
 * The cycles that no `on_exhausted` ends, each in file order. Within a cycle, a node with that key that
 * nothing there resets must end up taking only that choice or its failure route; what remains is tried again.
 */
export function findUnboundedLoops(wiring: Wiring): string[][] {
  const narrowed = new Map<string, string[]>();
  const within = (ids: string[]): string[][] =>
    cyclicComponents(ids, (id) => narrowed.get(id) ?? wiring.targets(id));

  const unbounded: string[][] = [];
  const pending = [...wiring.cycles];
  for (const members of pending) {
    const nodes = members.flatMap((id) => wiring.node(id) ?? []);
    const renewed = new Set(nodes.flatMap((node) => node.reset ?? []));
    const spent = nodes.filter(
      ({ id, onExhausted }) => onExhausted !== undefined && !renewed.has(id) && !narrowed.has(id),
    );
    for (const node of spent) {
      const exit = node.choices?.find(({ name }) => name === node.onExhausted);
      narrowed.set(node.id, [...(exit?.to ?? []), ...failureTargets(node)]);
    }
    if (spent.length === 0) unbounded.push(wiring.inFileOrder(members));
    else for (const remaining of within(members)) pending.push(remaining);
  }
  return unbounded;
}

export function findUnreachable(wiring: Wiring): string[] {
  const reached = new Set(wiring.start);
  for (const id of reached) for (const target of wiring.targets(id)) reached.add(target);
  return wiring.ids.filter((id) => !reached.has(id));
}
