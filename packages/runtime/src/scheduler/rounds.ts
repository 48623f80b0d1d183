import type { ErrorInfo } from "@graph/spec/errors";
import type { Lockstep } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import type { CompiledGraph, CompiledNode, Edge } from "./compile.ts";
import type { Message } from "./mailroom.ts";
import type { Visit } from "./visit.ts";

/** Under the lockstep schedule, this stands in for the mailroom: it queues messages and says what each round runs. */
export class Rounds {
  readonly options: Lockstep;
  number = 0;
  /** An output node has run. */
  hasOutput = false;
  /** What the round does once its pauses are released. */
  delayed: (() => void)[] = [];
  pausing = 0;
  /** With `finishesRound`, the visits that have failed while others still work. */
  failures: { visit: Visit; error: ErrorInfo }[] = [];

  readonly #graph: CompiledGraph;
  readonly #queues = new Map<CompiledNode, Map<Edge, Message[]>>();
  /** The nodes whose queues have changed since they were last found not to be ready. */
  #candidates = new Set<CompiledNode>();
  #held: { visit: Visit; apply: () => void }[] = [];
  readonly #writers = new Map<string, Visit>();

  constructor(graph: CompiledGraph, options: Lockstep) {
    this.#graph = graph;
    this.options = options;
  }

  get heldCount(): number {
    return this.#held.length;
  }

  send(edge: Edge, message: Message): void {
    const queues = this.#queues.get(edge.to) ?? new Map<Edge, Message[]>();
    this.#queues.set(edge.to, queues);
    if (!queues.get(edge)?.push(message)) queues.set(edge, [message]);
    this.#candidates.add(edge.to);
  }

  /** The nodes that the next round would run, in plan order. */
  ready(): CompiledNode[] {
    const isReady = (node: CompiledNode): boolean =>
      (this.#queues.get(node)?.size ?? 0) >= (node.plan.join === "all" ? node.inbound.length : 1);
    const ready = [...this.#candidates].filter(isReady).sort((a, b) => a.index - b.index);
    const first = ready.filter(({ plan }) => plan.betweenRounds);
    return first.length > 0 ? first : ready;
  }

  /** Begins a round. Each node gets the oldest message of each edge that has one. */
  open(nodes: readonly CompiledNode[]): Message[][] {
    this.#writers.clear();
    if (!nodes[0]?.plan.betweenRounds) {
      this.number++;
      this.#candidates = new Set(nodes);
    }
    return nodes.map((node) => {
      const queues = this.#queues.get(node) as Map<Edge, Message[]>;
      const messages = Array.from(queues, ([edge, queue]) => {
        if (queue.length === 1) queues.delete(edge);
        return { ...(queue.shift() as Message), choice: edge.choice };
      });
      return messages.sort((a, b) => (a.from?.index ?? -1) - (b.from?.index ?? -1));
    });
  }

  /** Keeps a result until the round's last one is in. Gives an error if its writes clash with another's. */
  hold(visit: Visit, changes: readonly Change[], apply: () => void): ErrorInfo | undefined {
    const replaced = changes.flatMap(([name]) =>
      this.#graph.fields.get(name)?.reduce === "replace" ? name : [],
    );
    const field = this.options.refusesConflicts && replaced.find((name) => this.#writers.has(name));
    if (typeof field === "string") {
      const ids = [this.#writers.get(field) as Visit, visit].map(({ node }) => `"${node.plan.id}"`).sort();
      const message = `${ids.join(" and ")} both wrote "${field}" in one round. Give the field a reducer, or let only one write it.`;
      return { code: "write-conflict", message };
    }
    for (const name of replaced) this.#writers.set(name, visit);
    this.#held.push({ visit, apply });
    return undefined;
  }

  /** What applies each held result, in plan order. */
  release(): (() => void)[] {
    const held = this.#held.sort((a, b) => a.visit.node.index - b.visit.node.index);
    this.#held = [];
    return held.map(({ apply }) => apply);
  }

  /** Each node that has messages on only some of its edges, with the senders of the others. */
  waiting(): [node: string, senders: string[]][] {
    return this.#graph.nodes.flatMap((node): [string, string[]][] => {
      const queues = this.#queues.get(node);
      const silent = queues?.size ? node.inbound.filter((edge) => !queues.has(edge)) : [];
      return silent.length > 0
        ? [[node.plan.id, silent.map(({ from }) => from?.plan.id ?? "the start")]]
        : [];
    });
  }
}
