import { Answerers } from "./answerers.ts";
import { featuresOf } from "./node-features.ts";
import type { GraphPlan, PlanNode } from "./plan.ts";

/** What the end user may see of a node's work while it goes on. */
export interface Visibility {
  /** Its text is public. It may come in several replies, with tool calls between them. */
  text: boolean;
  /** So it is in a stream of one text, where a reply that only leads up to a call would pass for the answer. */
  textInOneStream: boolean;
  /** They may be shown a tool call that waits for approval, and answer it. Other calls are as public as the text. */
  approvals: boolean;
  /** A `public` key says so. Its text then need not be the answer. */
  isDeclared: boolean;
}

const HIDDEN: Visibility = { text: false, textInOneStream: false, approvals: false, isDeclared: true };

const known = new WeakMap<GraphPlan, Answerers>();

function answerersOf(graph: GraphPlan): Answerers {
  const answerers = known.get(graph) ?? new Answerers(graph);
  known.set(graph, answerers);
  return answerers;
}

interface Level {
  node: PlanNode;
  /** Undefined for an item of a map, a `finally` and a graph that is a tool, whose results are never the output. */
  graph?: GraphPlan;
}

/** The node that a path names, after those that it runs inside. Undefined if there is no such node. */
function levelsOf(plan: GraphPlan, path: string): Level[] | undefined {
  // An imported format may allow a slash in an id.
  const names = answerersOf(plan).nodes.has(path) ? [path] : path.split("/");
  const levels: Level[] = [];
  const graphs = [plan];
  for (const name of names) {
    const outer = levels.at(-1);
    const { items, child } = outer ? featuresOf(outer.node) : { items: undefined, child: { graph: plan } };
    if (items) levels.push({ node: items.each });
    else if (child) {
      const { graph } = child;
      graphs.push(graph);
      const wired = answerersOf(graph).nodes.get(name);
      const node = wired ?? (graph.finally?.id === name ? graph.finally : undefined);
      if (!node) return undefined;
      levels.push({ node, graph: wired && graph });
    } else {
      const graph = graphs.findLast(({ toolGraphs = {} }) => Object.hasOwn(toolGraphs, name))?.toolGraphs?.[
        name
      ];
      if (!graph) return undefined;
      levels.push({ node: { id: name, type: "graph", graph, share: [], next: [] } });
    }
  }
  return levels;
}

/** Whether the result of the last of these nodes is sure to be the answer of the graph that has the first. */
function givesAnswer(levels: readonly Level[]): boolean {
  const depths = levels.map(({ node, graph }) => graph && answerersOf(graph).depthInOutput(node));
  // The answer is looked for one field deep.
  return depths.reduce<number>((sum, depth) => sum + (depth ?? Infinity), 0) <= 1;
}

/** A map's result is the list of its items' results. */
function isKept(node: PlanNode): boolean {
  const each = featuresOf(node).items?.each;
  return node.public === false || (each !== undefined && isKept(each));
}

/** Whether `public: false` keeps the node at `path` from tenants: its own, or that of a node around it or of its items. */
export const isForStaff = (plan: GraphPlan, path: string): boolean =>
  levelsOf(plan, path)?.some(({ node }) => isKept(node)) ?? true;

/**
 * What every front end shows of the node at `path`, as events name it. Text that has been shown cannot be taken back,
 * so unless `public` says otherwise, it is public only if nothing can still change, replace or reject it.
 */
export function visibilityOf(plan: GraphPlan, path: string): Visibility {
  const levels = levelsOf(plan, path);
  if (!levels || levels.some(({ node }) => node.public === false)) return HIDDEN;
  const { node } = levels.at(-1) as Level;
  if (node.public) return { text: true, textInOneStream: true, approvals: true, isDeclared: true };

  const { prose } = featuresOf(node);
  // A map or a child that is public shows what would be its own answer.
  const declared = levels.findLastIndex((level) => level.node.public);
  let from = declared + 1;
  while (from > 0 && from < levels.length && featuresOf((levels[from - 1] as Level).node).items) from++;
  const text = prose !== undefined && givesAnswer(levels.slice(from));
  const isDeclared = declared >= 0;
  return { text, textInOneStream: text && (isDeclared || prose.isOneReply), approvals: true, isDeclared };
}
