import type { Schedule } from "@graph/runtime";
import type { CompiledGraph, CompiledNode, Edge } from "@graph/spec/plan";

export type Message = Parameters<Schedule["send"]>[1];

interface Wiring {
  /** Every edge to a node, also several from one sender. */
  inbound: Map<CompiledNode, Edge[]>;
  choiceOf: Map<Edge, string>;
}

const wirings = new WeakMap<CompiledGraph, Wiring>();

function wiringOf(graph: CompiledGraph): Wiring {
  const known = wirings.get(graph);
  if (known) return known;
  const wiring: Wiring = { inbound: new Map(graph.nodes.map((node) => [node, []])), choiceOf: new Map() };
  for (const edge of graph.start) wiring.inbound.get(edge.to)?.push(edge);
  for (const { next, choices = new Map<string, Edge[]>(), onFailure } of graph.nodes) {
    for (const [choice, edges] of choices) for (const edge of edges) wiring.choiceOf.set(edge, choice);
    for (const edge of [next, ...choices.values(), onFailure].flat()) wiring.inbound.get(edge.to)?.push(edge);
  }
  wirings.set(graph, wiring);
  return wiring;
}

/** A queue of messages for each edge. Each entry of `next` or of a choice is an edge of its own. */
export class Queues {
  readonly #wiring: Wiring;
  /** Only the queues that hold a message. */
  readonly #byNode = new Map<CompiledNode, Map<Edge, Message[]>>();

  constructor(graph: CompiledGraph) {
    this.#wiring = wiringOf(graph);
  }

  add(edge: Edge, message: Message): void {
    const queues = this.#byNode.get(edge.to) ?? new Map<Edge, Message[]>();
    this.#byNode.set(edge.to, queues);
    if (!queues.get(edge)?.push(message)) queues.set(edge, [message]);
  }

  /** It has a message on any edge, or with `join: all` on every one. */
  isReady(node: CompiledNode): boolean {
    const needed = node.plan.join === "all" ? (this.#wiring.inbound.get(node)?.length ?? 0) : 1;
    return (this.#byNode.get(node)?.size ?? 0) >= needed;
  }

  /** The oldest message of each edge that has one, in the senders' order. */
  take(node: CompiledNode): Message[] {
    const queues = this.#byNode.get(node) as Map<Edge, Message[]>;
    const messages = Array.from(queues, ([edge, queue]) => {
      if (queue.length === 1) queues.delete(edge);
      return { ...(queue.shift() as Message), choice: this.#wiring.choiceOf.get(edge) };
    });
    return messages.sort((a, b) => (a.from?.index ?? -1) - (b.from?.index ?? -1));
  }

  /** If the node has messages on only some of its edges, the senders of the others. */
  missingSenders(node: CompiledNode): string[] {
    const queues = this.#byNode.get(node);
    const silent = queues?.size ? this.#wiring.inbound.get(node)?.filter((edge) => !queues.has(edge)) : [];
    return (silent ?? []).map(({ from }) => from?.plan.id ?? "the start");
  }
}
