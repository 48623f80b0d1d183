import { findLoops, Wiring } from "@graph/spec/internal";
import type { LooperEdge, LooperGraph, LooperNode } from "../graph.ts";
import { routesOf } from "../lower.ts";

/** Beyond this much work, every join is taken to differ. */
const MOST_WORK = 200_000;

/** The edges that hold a message. One that holds two is there twice. */
type Waiting = readonly LooperEdge[];

/**
 * Plays the rounds for every choice of every gate and label, and notes where version 1, which has no rounds,
 * would start a node at another time or with other messages.
 */
export class Timing {
  readonly wiring: Wiring;
  /** Nodes that version 1 would start with other messages, or more or less often. */
  readonly joins = new Set<string>();
  /** Nodes that still hold a message when an output ends the run. */
  readonly overtaken = new Set<string>();
  /** For each node, those that hold a message in a round in which it runs. */
  readonly beside = new Map<string, Set<string>>();
  readonly #nodes: Map<string, LooperNode>;
  readonly #inboxes = new Map<string, Map<string, string[]>>();
  /** The members of each loop, at any depth, by its head. */
  readonly #loops = new Map<string, Set<string>>();
  readonly #feeders = new Map<string, Set<string>>();
  #work = 0;

  constructor({ nodes, edges }: LooperGraph) {
    this.#nodes = new Map(nodes.map((node) => [node.id, node]));
    const inputs = nodes.filter(({ type }) => type === "input");
    this.wiring = new Wiring(
      nodes.map((node) => ({ id: node.id, onExhausted: node.onExhausted, ...routesOf(node) })),
      inputs.map(({ id }) => id),
    );
    const loops = findLoops(this.wiring) ?? [];
    for (const { head } of loops) this.#loops.set(head, new Set());
    for (const loop of loops)
      for (let outer: typeof loop | undefined = loop; outer; outer = loops[outer.parent ?? -1])
        for (const id of loop.nodes) this.#loops.get(outer.head)?.add(id);

    const numbers = new Map(edges.map((edge, at) => [edge, at]));
    const states = new Map<string, Waiting>();
    const add = (waiting: Waiting): unknown =>
      states.set(String(waiting.map((edge) => numbers.get(edge)).sort()), waiting);
    add(inputs.flatMap(({ outgoing }) => outgoing.filter(({ when }) => when === undefined)));
    for (const waiting of states.values()) if (this.#work < MOST_WORK) this.#afterRound(waiting).forEach(add);
    if (this.#work >= MOST_WORK) this.#assumeWorst(nodes);
  }

  /** Each set of senders whose messages one visit can have. Undefined if it can be any. */
  inboxesOf(id: string): string[][] | undefined {
    const isExact = this.joins.size + this.overtaken.size === 0;
    return isExact ? [...(this.#inboxes.get(id)?.values() ?? [])] : undefined;
  }

  /** Whether what `reader` finds of the result of `source` can depend on which branch is faster. */
  isRacing(reader: string, source: string): boolean {
    if (reader === source || this.beside.size === 0) return false;
    const leadsTo = (from: string, to: string): boolean =>
      from === to || this.#feedersOf(to, false).has(from);
    if ([...(this.beside.get(reader) ?? [])].some((other) => leadsTo(other, source))) return true;
    if (this.#feedersOf(reader).has(source)) return false;
    return [...(this.beside.get(source) ?? [])].some((other) => leadsTo(other, reader));
  }

  /** Whether every way to `reader` leads through `source`. */
  hasAlwaysRun(source: string, reader: string): boolean {
    const above = new Set([reader]);
    for (const id of above) {
      if (this.wiring.start.has(id)) return false;
      for (const from of this.wiring.senders(id)) if (from !== source) above.add(from);
    }
    return true;
  }

  #afterRound(waiting: Waiting): Waiting[] {
    const holders = [...new Set(waiting.map(({ to }) => to))];
    const held = new Set(waiting);
    const ready = holders.flatMap((id) => {
      const node = this.#nodes.get(id) as LooperNode;
      const arrived = node.incoming.filter((edge) => held.has(edge));
      const isReady = node.join === "any" || arrived.length === node.incoming.length;
      if (isReady === this.#waitsInVersion1(id, arrived, holders)) this.joins.add(id);
      if (isReady) this.#noteVisit(id, arrived, holders);
      return isReady ? node : [];
    });
    this.#work += holders.length ** 2;
    if (ready.length === 0) for (const id of holders) this.joins.add(id);
    for (const [at, edge] of waiting.entries()) if (waiting.indexOf(edge) < at) this.joins.add(edge.to);

    const left = [...held].filter(({ to }) => !ready.some(({ id }) => id === to));
    if (ready.some(({ type }) => type === "output")) {
      for (const { to } of [...left, ...ready.flatMap(({ outgoing }) => outgoing)]) this.overtaken.add(to);
      return [];
    }
    let outcomes: Waiting[] = ready.length > 0 ? [left] : [];
    for (const node of ready) {
      const exits = exitsOf(node, this.#nodes);
      outcomes = outcomes.flatMap((before) => exits.map((sent) => [...before, ...sent]));
      this.#work += outcomes.reduce((sum, { length }) => sum + length, 0);
      if (this.#work >= MOST_WORK) return [];
    }
    return outcomes;
  }

  #noteVisit(id: string, arrived: Waiting, holders: readonly string[]): void {
    const senders = [...new Set(arrived.map(({ from }) => from))];
    this.#inboxes.set(id, (this.#inboxes.get(id) ?? new Map()).set(JSON.stringify(senders), senders));
    for (const other of holders)
      if (other !== id) this.beside.set(id, (this.beside.get(id) ?? new Set()).add(other));
    // Version 1 gives a loop's head the messages from outside first, and those of its loop in a later visit.
    const loop = this.#loops.get(id);
    if (loop && new Set(senders.map((from) => loop.has(from))).size > 1) this.joins.add(id);
  }

  #waitsInVersion1(id: string, arrived: Waiting, holders: readonly string[]): boolean {
    if (this.wiring.senders(id).length < 2) return false;
    const loop = this.#loops.get(id);
    const awaited = loop && arrived.every(({ from }) => loop.has(from)) ? loop : this.#feedersOf(id);
    return holders.some((other) => other !== id && awaited.has(other));
  }

  /** The nodes that can reach it. With `isForward`, not by a back edge of a loop that it is in. */
  #feedersOf(id: string, isForward = true): Set<string> {
    const key = `${isForward} ${id}`;
    const known = this.#feeders.get(key);
    if (known) return known;
    const sendersOf = (to: string): readonly string[] => {
      const loop = isForward ? this.#loops.get(to) : undefined;
      return this.wiring.senders(to).filter((from) => !(loop?.has(id) && loop.has(from)));
    };
    const feeders = new Set(sendersOf(id));
    for (const to of feeders) for (const from of sendersOf(to)) feeders.add(from);
    this.#feeders.set(key, feeders);
    return feeders;
  }

  #assumeWorst(nodes: readonly LooperNode[]): void {
    const all = new Set(this.#nodes.keys());
    for (const { id, type, incoming } of nodes) {
      if (incoming.length > 1 || type === "output") this.joins.add(id);
      this.beside.set(id, all);
    }
  }
}

/** Each set of edges that one visit can send on. To a node with `join: any`, one edge is as good as another. */
function exitsOf(
  { type, choices, labelFrom, outgoing }: LooperNode,
  nodes: Map<string, LooperNode>,
): LooperEdge[][] {
  const labels = labelFrom === undefined ? [] : outgoing.map(({ when }) => when);
  const taken = type === "gate" ? choices : [...new Set([undefined, ...labels])];
  const exits = taken.map((label) => outgoing.filter(({ when }) => when === undefined || when === label));
  const effectOf = ({ to, when }: LooperEdge): unknown => (nodes.get(to)?.join === "any" ? to : [to, when]);
  return [...new Map(exits.map((edges) => [JSON.stringify(edges.map(effectOf)), edges])).values()];
}
