import type { Differences } from "../../converting/differences.ts";
import { usableId } from "../../converting/syntax.ts";
import type { LooperGraph, LooperNode } from "../graph.ts";

/** It routes on a label, which in version 1 takes a gate after it. */
export const hasRouter = ({ type, labelFrom, outgoing }: LooperNode): boolean =>
  type !== "gate" && labelFrom !== undefined && outgoing.some(({ when }) => when !== undefined);

/** What each node is called in version 1. */
export class Names {
  readonly nodes: Map<string, LooperNode>;
  /** Input nodes that only hand the task on, which `start` does. */
  readonly dropped = new Set<LooperNode>();
  readonly #ids = new Map<string, string>();
  readonly #routers = new Map<LooperNode, string>();
  readonly #taken = new Set(["finally"]);

  constructor({ nodes }: LooperGraph, differences: Differences) {
    this.nodes = new Map(nodes.map((node) => [node.id, node]));
    for (const node of nodes) {
      const id = this.#freeId(node.id);
      if (id !== node.id) differences.list(`Its id is now "${id}".`, node.id);
      this.#ids.set(node.id, id);
      const isPlain = node.type === "input" && !node.prompt && !node.writes;
      if (
        isPlain &&
        node.outgoing.every(({ to, when }) => when === undefined && !this.#tellsApart(to, node.id))
      )
        this.dropped.add(node);
    }
    for (const node of nodes.filter(hasRouter))
      this.#routers.set(node, this.#freeId(`${this.idOf(node.id)}_route`));
  }

  idOf(id: string): string {
    return this.#ids.get(id) as string;
  }

  routerOf(node: LooperNode): string | undefined {
    return this.#routers.get(node);
  }

  /** The nodes of version 1 that bring `reader` the messages of `sender`. */
  carriers(sender: LooperNode, reader: LooperNode): string[] {
    const edges = reader.incoming.filter(({ from }) => from === sender.id);
    const own = this.idOf(sender.id);
    const carrierOf = (when: string | undefined): string | [] =>
      when === undefined || sender.type === "gate" ? own : (this.routerOf(sender) ?? []);
    return [...new Set(edges.flatMap(({ when }) => carrierOf(when)))];
  }

  #freeId(wanted: string): string {
    let id = usableId(wanted.replace(/[^\w-]/g, "_"));
    while (this.#taken.has(id)) id += "_";
    this.#taken.add(id);
    return id;
  }

  /** Whether a node's work depends on which of several edges a message came by. */
  #tellsApart(id: string, sender: string): boolean {
    const {
      incoming,
      prompt = "{{ input }}",
      system,
      source,
      mode,
      type,
      op,
    } = this.nodes.get(id) as LooperNode;
    const templates = `${prompt} ${system} ${source ?? (mode === "predicate" && "{{ input }}")}`;
    const combines = type === "transform" && op !== "template";
    return (
      incoming.length > 1 &&
      (combines || /\{\{\s*input\s*\}\}/.test(templates) || templates.includes(`inputs.${sender}`))
    );
  }
}
