import { type GraphPlan, type PlanNode, successors } from "../plan/plan.ts";

/**
 * For each node's id, the nodes that are sure to have a result whenever it starts. A set is a bit mask, in which bit
 * n is the nth node of the file: with a `Set` for each node, a long chain would take quadratic memory.
 */
export function ranBefore({ nodes, start, loops }: GraphPlan): Map<string, bigint> {
  const bits = new Map(nodes.map((node, index) => [node, 1n << BigInt(index)]));
  const bit = (node: PlanNode): bigint => bits.get(node) as bigint;
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const senders = new Map(nodes.map(({ id }): [string, PlanNode[]] => [id, []]));
  for (const node of nodes) for (const id of successors(node)) senders.get(id)?.push(node);
  const starts = new Set(start);
  const loopOf = new Map(loops.flatMap((loop) => loop.nodes.map((id) => [id, loop] as const)));
  const all = (1n << BigInt(nodes.length)) - 1n;
  const before = new Map(nodes.map(({ id }) => [id, all]));
  const after = (node: PlanNode): bigint =>
    (before.get(node.id) as bigint) | (node.onFailure || node.when !== undefined ? 0n : bit(node));

  /**
   * Whether `sender` is sure to send to `id`: a chain without choices or failure routes leads through it, from the
   * start or from one of `ran`.
   */
  function mustSend(sender: PlanNode, id: string, ran: bigint): boolean {
    for (let [from, to] = [sender, id]; from.next.includes(to) && !from.onFailure; ) {
      if (ran & bit(from)) return true;
      const [only, another] = senders.get(from.id) ?? [];
      if (!only) return true;
      if (another || starts.has(from.id)) return false;
      [from, to] = [only, from.id];
    }
    return false;
  }

  function isBack(from: string, to: string): boolean {
    if (loopOf.get(to)?.head !== to) return false;
    for (let loop = loopOf.get(from); loop; loop = loops[loop.parent ?? -1])
      if (loop.head === to) return true;
    return false;
  }

  function atStartOf({ id, join }: PlanNode): bigint {
    if (starts.has(id)) return 0n;
    const from = senders.get(id) ?? [];
    const ahead = from.filter((sender) => !isBack(sender.id, id));
    const common = ahead.reduce((ran, sender) => ran & after(sender), all);
    // A join waits for every branch that is under way.
    const waits = ahead.length > 1 && join !== "any";
    const awaited = waits ? ahead.filter((sender) => join === "all" || mustSend(sender, id, common)) : [];
    const entered = awaited.reduce((ran, sender) => ran | after(sender), common);
    return from.reduce((ran, sender) => (isBack(sender.id, id) ? ran & after(sender) : ran), entered);
  }

  // Every set starts full and only shrinks, so this ends. Iterating a `Set` also visits what is added meanwhile.
  const pending = new Set(starts);
  const seen = new Set<string>();
  for (const id of pending) {
    pending.delete(id);
    const node = byId.get(id) as PlanNode;
    const ran = atStartOf(node) & (before.get(id) as bigint);
    if (seen.has(id) && ran === before.get(id)) continue;
    seen.add(id);
    before.set(id, ran);
    for (const next of successors(node)) pending.add(next);
  }
  return before;
}
