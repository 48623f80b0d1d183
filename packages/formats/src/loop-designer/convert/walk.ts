import type { Json } from "@graph/spec/json";
import type { Differences } from "../../converting/differences.ts";
import { fieldOf, usableId } from "../../converting/syntax.ts";
import { distinct, type LoopGraph, type LoopNode, mostVisits } from "../graph.ts";
import { cardOf, needsOf, type Port } from "../primitives.ts";

/** What is around one graph or branch. */
export interface Surroundings {
  differences: Differences;
  tools: string[];
  /** The path of the branch, with a closing slash. Empty at the root. */
  prefix: string;
  /** An inline child has no state of its own, so each branch has fields of the root, whose names start with this. */
  fieldPrefix: string;
  /** The root's fields so far. */
  fields: Map<string, Json>;
  /** Whether a control edge can run the branch again. */
  repeats: boolean;
}

/** Whether it, or a node in its branches, gives a model tools. */
export const executes = ({ primitive, branches }: LoopNode): boolean =>
  primitive === "research" || primitive === "act" || branches.some(({ graph }) => graph.nodes.some(executes));

export const isRoute = ({ primitive }: LoopNode): boolean => primitive === "route";

/** What is known, before any run, of the walk through one graph or branch. */
export class Walk {
  readonly graph: LoopGraph;
  readonly around: Surroundings;
  /** What an expression writes before a field of the blackboard. */
  readonly state: string;
  readonly #ids = new Map<LoopNode, string>();
  readonly #visits: number[];
  /** The nodes that a control edge can lead past. */
  readonly #jumped = new Set<LoopNode>();
  /** For each node that a route can prune, the node whose guard decides that. */
  readonly #guardedBy = new Map<LoopNode, LoopNode>();
  /** The ports that have a value whenever the node runs. */
  readonly #sure = new Map<LoopNode, Set<Port>>();
  /** The first position at which each port can have a value. */
  readonly #earliest = new Map<Port, number>();

  constructor(graph: LoopGraph, around: Surroundings) {
    this.graph = graph;
    this.around = around;
    this.state = `state.${around.fieldPrefix}`;
    this.#visits = mostVisits(graph);
    const { nodes } = graph;
    const taken = new Set(nodes.map(({ id }) => id));
    const landings = new Set<LoopNode>();
    for (const node of nodes) {
      let id = usableId(node.id);
      while (id !== node.id && taken.has(id)) id += "_";
      taken.add(id);
      this.#ids.set(node, id);
      if (id !== node.id) this.list(`Its id is now "${id}".`, node);
      const [control] = node.controls;
      if (!control) continue;
      landings.add(control.to);
      for (const passed of nodes.slice(node.position + 1, control.to.position)) this.#jumped.add(passed);
    }
    const always = new Set<Port>();
    for (const node of nodes) {
      this.#findPorts(node, always);
      this.#findGuard(node, landings.has(node));
      for (const port of cardOf(node.primitive).provides) {
        if (!this.#earliest.has(port)) this.#earliest.set(port, node.position);
        if (!node.skips && !this.#guardedBy.has(node) && !this.#jumped.has(node)) always.add(port);
      }
    }
  }

  /** A node runs only if one of its sources did, so it has what all of them leave. */
  #findPorts(node: LoopNode, always: ReadonlySet<Port>): void {
    const [first = [], ...others] = node.sources.map((source) => [
      ...(this.#sure.get(source) ?? []),
      ...(source.skips ? [] : cardOf(source.primitive).provides),
    ]);
    const left =
      this.#jumped.size > 0 ? [] : first.filter((port) => others.every((ports) => ports.includes(port)));
    this.#sure.set(node, new Set([...always, ...left]));
  }

  /** A node that directly follows its only source shares that one's guard. */
  #findGuard(node: LoopNode, isLanding: boolean): void {
    const [source, another] = distinct(node.sources);
    const hasRoute = node.sources.some(isRoute);
    if (!hasRoute && !node.sources.some((each) => this.#guardedBy.has(each))) return;
    const guard = source && this.#guardedBy.get(source);
    const before = this.graph.nodes[node.position - 1] as LoopNode;
    const shares = guard === this.#guardedBy.get(before) && !another && !hasRoute && !isLanding;
    this.#guardedBy.set(node, guard && shares && !this.lacking(node) ? guard : node);
  }

  id(node: LoopNode): string {
    return this.#ids.get(node) as string;
  }

  /** A step that the conversion adds to a node. No id of a document starts with `_`. */
  step(role: "if" | "lacks" | "check" | "jump", node: LoopNode): string {
    return `_${role}_${this.id(node)}`;
  }

  result(node: LoopNode): string {
    return fieldOf("results", this.id(node));
  }

  list(sentence: string, { id }: LoopNode): void {
    this.around.differences.list(sentence, this.around.prefix + id);
  }

  repeats({ position }: LoopNode): boolean {
    return (this.#visits[position] as number) > 1;
  }

  isJumped(node: LoopNode): boolean {
    return this.#jumped.has(node);
  }

  guardOf(node: LoopNode): LoopNode | undefined {
    return this.#guardedBy.get(node);
  }

  /** An expression that holds if the node was pruned. Undefined if it never is. */
  pruned(node: LoopNode): string | undefined {
    const guard = this.#guardedBy.get(node);
    return guard && `${fieldOf("results", this.step("if", guard))}.choice == "prune"`;
  }

  has(node: LoopNode, port: Port): "always" | "maybe" | "never" {
    if (this.#sure.get(node)?.has(port)) return "always";
    const isGiven = port === "context" && this.around.prefix !== "";
    const earliest = this.#earliest.get(port) ?? Infinity;
    return isGiven || earliest < node.position || (this.repeats(node) && earliest < Infinity)
      ? "maybe"
      : "never";
  }

  /** The ports of which the node needs one, if it may find none. */
  lacking(node: LoopNode): readonly Port[] | undefined {
    return needsOf(node.primitive).find((ports) => !ports.some((port) => this.#sure.get(node)?.has(port)));
  }

  /** Whether a node that fits the test can have run before this one. */
  follows(node: LoopNode, fits: (earlier: LoopNode) => boolean): boolean {
    return this.graph.nodes.some(
      (other) =>
        fits(other) && (other.position < node.position || (this.repeats(node) && this.repeats(other))),
    );
  }

  /** Whether a critic's feedback can have come before the node. A branch may be given some. */
  hasFeedback(node: LoopNode): boolean {
    return this.around.prefix !== "" || this.follows(node, ({ controls }) => controls.length > 0);
  }
}
