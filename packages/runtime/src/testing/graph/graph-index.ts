import { didYouMean } from "@graph/spec/errors";
import { getOwn, type Json } from "@graph/spec/json";
import { featuresOf, findNode, type GraphPlan, memoryNameOf, type PlanNode } from "@graph/spec/plan";
import type { Format } from "../../extensions/format.ts";
import { behaviourOf } from "../../nodes/index.ts";
import type { Program } from "../../program.ts";

export interface NamedNode {
  /** With `each` for the items of a map. */
  path: string;
  plan: PlanNode;
  graph: GraphPlan;
}

type ToolGraphs = GraphPlan["toolGraphs"];

/** Each node at any depth, in file order. Those of graphs that are tools come only with `entersTools`. */
export function nodesOf(graph: GraphPlan, entersTools = false): Iterable<NamedNode> {
  return inGraph(graph, "", entersTools ? {} : undefined);
}

function* inGraph(graph: GraphPlan, prefix: string, inherited: ToolGraphs): Iterable<NamedNode> {
  const callable = inherited && { ...inherited, ...graph.toolGraphs };
  for (const plan of graph.finally ? [...graph.nodes, graph.finally] : graph.nodes)
    yield* withInner({ path: prefix + plan.id, plan, graph }, callable);
}

function* withInner(node: NamedNode, callable: ToolGraphs): Iterable<NamedNode> {
  const { path, plan, graph } = node;
  yield node;
  const { items, child } = featuresOf(plan);
  if (items) yield* withInner({ path: `${path}/each`, plan: items.each, graph }, callable);
  if (child) yield* inGraph(child.graph, `${path}/`, callable);
  if (!callable) return;
  for (const alias of toolsOf(plan)) {
    const called = getOwn(graph.tools, alias)?.source?.kind === "graph" && getOwn(callable, alias);
    if (called) yield* inGraph(called, `${path}/${alias}/`, callable);
  }
}

export const toolsOf = (node: PlanNode): readonly string[] => featuresOf(node).tools ?? [];

/** The nodes, tools and memory keys of a graph, by the names that a test uses for them. */
export class GraphIndex {
  readonly program: Program;
  readonly nodes: readonly NamedNode[];
  /** The paths of the nodes that start a process. */
  readonly commands: readonly string[];
  /** The aliases of its tools, and whether each is a source, which may have several. */
  readonly tools = new Map<string, { isSource: boolean }>();
  /** As a test writes them: `key`, or `graph/key` for a child with another name. */
  readonly memory = new Map<string, { graph: string; key: string }>();
  readonly #matchingPaths = new Map<string, string[]>();
  readonly format: Format | undefined;

  constructor(program: Program, formats: readonly Format[] = [], entersTools = false) {
    this.program = program;
    this.format = formats.find(({ name }) => name === program.plan.format);
    this.nodes = [...nodesOf(program.plan, entersTools)];
    this.commands = this.nodes.flatMap(({ path, plan }) =>
      behaviourOf(plan).runs === "process" ? path : [],
    );
    for (const key of this.format?.memory?.keys(program.plan) ?? [])
      this.memory.set(key, { graph: program.plan.name, key });
    for (const { plan, graph } of this.nodes) {
      for (const name of toolsOf(plan)) {
        const [prefix = name] = name.split(".");
        const alias = !getOwn(graph.tools, name) && getOwn(graph.tools, prefix)?.source ? prefix : name;
        this.tools.set(alias, { isSource: getOwn(graph.tools, alias)?.source !== undefined });
      }
      if (!plan.remember) continue;
      const { key } = plan.remember;
      const name = memoryNameOf(graph);
      // A file of the same name in another folder goes by its path.
      const isOnlyOne = this.nodes.every(
        (node) => node.graph.name !== graph.name || memoryNameOf(node.graph) === name,
      );
      const prefix = name === program.plan.name ? "" : `${isOnlyOne ? graph.name : name}/`;
      this.memory.set(prefix + key, { graph: name, key });
    }
  }

  node(path: string): PlanNode | undefined {
    return findNode(this.program.root, path).node?.plan;
  }

  /** Whether the graph's format reads this key of a mock script as standing for some of its nodes. */
  isMockAlias(key: string, answers: Json): boolean {
    const { plan } = this.program;
    try {
      const [given, usual] = [{ [key]: answers }, {}].map(
        (script) => this.format?.mock?.(script, plan) ?? {},
      );
      return Object.keys(given ?? {}).some((path) => this.node(path) && getOwn(usual, path) === undefined);
    } catch {
      return false;
    }
  }

  /**
   * For a node inside a graph that is called as a tool, the node that calls that graph. A test sees such a graph
   * only from outside, like any tool.
   */
  callerOf(path: string): string | undefined {
    return findNode(this.program.root, path).caller;
  }

  /** Why there is no node at `path`. */
  noNode(path: string): string {
    const { name = path, known = [] } = findNode(this.program.root, path).missing ?? {};
    const inner = this.nodes.find((node) => node.path.endsWith(`/${path}`));
    return `The graph has no node "${path}".${inner ? ` Did you mean "${inner.path}"?` : didYouMean(name, known)}`;
  }

  /** The alias that the tool comes from, if the graph uses it. */
  aliasOf(tool: string): string | undefined {
    const [prefix = tool] = tool.split(".");
    return this.tools.has(tool) ? tool : this.tools.get(prefix)?.isSource ? prefix : undefined;
  }

  /**
   * The paths by which a test can name a visit, from the most specific to the most general: `map/2`, then
   * `map/each`.
   */
  matchingPaths(path: string): string[] {
    let matchingPaths = this.#matchingPaths.get(path);
    if (!matchingPaths) {
      const slash = path.lastIndexOf("/");
      const [outer, name] = [path.slice(0, slash), path.slice(slash + 1)];
      if (slash < 0) return [path];
      const around = this.node(outer);
      const last = around && featuresOf(around).items && name !== "each" ? [name, "each"] : [name];
      matchingPaths = this.matchingPaths(outer).flatMap((start) => last.map((end) => `${start}/${end}`));
      this.#matchingPaths.set(path, matchingPaths);
    }
    return matchingPaths;
  }

  /** The path with `each` in place of every item's number. */
  generalPath(path: string): string {
    return this.matchingPaths(path).at(-1) as string;
  }
}

/**
 * Hands out scripted answers as a mock script does: the last of a list repeats, and each item of a map starts at the
 * first.
 */
export class AnswerLists<Answer> {
  readonly #lists: ReadonlyMap<string, readonly Answer[]>;
  readonly #used = new Map<string | undefined, number>();

  constructor(lists: ReadonlyMap<string, readonly Answer[]>) {
    this.#lists = lists;
  }

  /** `keys` has the most specific first. */
  take(keys: readonly string[]): Answer | undefined {
    const answers = keys.map((key) => this.#lists.get(key)).find(Boolean);
    const position = this.#used.get(keys[0]) ?? 0;
    this.#used.set(keys[0], position + 1);
    return answers?.[Math.min(position, answers.length - 1)];
  }
}

/** False for a format's own handler, which always runs, so that only its calls are scripted. */
export const isUserCode = (node: PlanNode | undefined): boolean => !!node && !!featuresOf(node).handler;
