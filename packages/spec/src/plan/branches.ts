import { featuresOf } from "./node-features.ts";
import { failureTargets, type GraphPlan, type PlanNode, successors } from "./plan.ts";

/** The lists of nodes that one visit can start together. */
function targetListsOf(node: PlanNode): string[][] {
  const choices = (node.choices ?? []).map(({ to }) => to);
  const { builtIn } = featuresOf(node);
  const takesOne = !builtIn || builtIn.actsAs === "gate";
  const taken = takesOne && choices.length > 0 ? choices : [choices.flat()];
  return [...taken.map((to) => [...node.next, ...to]), failureTargets(node)];
}

/** `from` and all that it leads to, nearest first. It looks no further than it is read. */
function* walk(from: readonly string[], nextOf: (id: string) => readonly string[]): Generator<string> {
  const found = new Set(from);
  for (const id of found) {
    yield id;
    for (const next of nextOf(id)) found.add(next);
  }
}

/** Where a graph's work splits into branches, and where they have all met again. */
export class Branches {
  readonly #graph: GraphPlan;
  readonly #nodes: Map<string, PlanNode>;
  readonly #sources = new Map<string, string[]>();
  /** The nodes that may run while another branch is still open. */
  readonly #inBranch = new Set<string>();

  constructor(graph: GraphPlan) {
    this.#graph = graph;
    this.#nodes = new Map(graph.nodes.map((node) => [node.id, node]));
    for (const { id } of graph.nodes) this.#sources.set(id, []);
    for (const node of graph.nodes) {
      // In rounds, a node that is named twice gets two messages.
      const twice = targetListsOf(node).flatMap((to) => to.filter((id, at) => to.indexOf(id) < at));
      for (const id of [...successors(node), ...twice]) this.#sources.get(id)?.push(node.id);
    }
    this.#split(graph.start, []);
    for (const node of graph.nodes)
      for (const to of targetListsOf(node)) this.#split(to, this.#headsAround(node.id));
  }

  /** Whether, once the node starts, nothing else is running or still to come, apart from what it leads to. */
  runsAlone(id: string): boolean {
    return !this.#inBranch.has(id);
  }

  /** The nodes that can lead to this one. */
  before(id: string): Set<string> {
    const sourcesOf = (each: string): string[] => this.#sources.get(each) ?? [];
    return new Set(walk(sourcesOf(id), sourcesOf));
  }

  isMerge(id: string): boolean {
    return (this.#sources.get(id)?.length ?? 0) + Number(this.#graph.start.includes(id)) > 1;
  }

  #split(targets: readonly string[], heads: readonly string[]): void {
    if (targets.length < 2) return;
    const join = this.#joinOf(targets, heads);
    for (const id of this.#upTo(targets, join)) if (id !== join) this.#inBranch.add(id);
  }

  #joinOf(targets: readonly string[], heads: readonly string[]): string | undefined {
    for (const id of this.#upTo(targets)) if (this.#closes(id, targets, heads)) return id;
    return undefined;
  }

  /** Whether `join` waits for all that these branches do, and then runs once. */
  #closes(join: string, targets: readonly string[], heads: readonly string[]): boolean {
    if (!this.isMerge(join) || !this.#waits(join)) return false;
    const inside = new Set(this.#upTo(targets, join));
    const sourcesOf = (id: string): string[] =>
      this.#sources.get(id)?.filter((each) => inside.has(each)) ?? [];
    const before = new Set(walk([join], sourcesOf));
    // No join waits for a branch that goes round a loop again, and in rounds each message makes a visit of its own.
    const isAwaited = (id: string): boolean =>
      before.has(id) && !heads.includes(id) && (this.#waits(id) || !this.isMerge(id));
    return [...inside].every((id) => id === join || isAwaited(id));
  }

  #waits(id: string): boolean {
    const join = this.#nodes.get(id)?.join;
    return this.#graph.schedule ? join === "all" : join !== "any";
  }

  #upTo(targets: readonly string[], last?: string): Generator<string> {
    return walk(targets, (id) => (id === last ? [] : successors(this.#nodes.get(id) as PlanNode)));
  }

  #headsAround(id: string): string[] {
    const { loops } = this.#graph;
    const heads: string[] = [];
    for (let loop = loops.find(({ nodes }) => nodes.includes(id)); loop; loop = loops[loop.parent ?? -1])
      heads.push(loop.head);
    return heads;
  }
}
