import { getOwn } from "../json/values.ts";
import { featuresOf } from "../plan/node-features.ts";
import type { PlanNode } from "../plan/plan.ts";
import { scanTemplate } from "../plan/template.ts";
import type { PlainPath } from "../plan/translate.ts";
import { allNodes, type GraphDraft, type NodeDraft, type Use } from "../v1/draft.ts";
import { parseOnce } from "../v1/parse-once.ts";

/** A path that an expression reads. */
export interface Read {
  path: PlainPath;
  use: Use;
  /** The placeholder or the condition that holds it. */
  written: string;
}

/** What one graph reads, without its children. */
export interface Reads {
  readonly paths: readonly Read[];
  /**
   * The nodes that run the author's code. Such code can read anything that an expression can, so it counts as
   * reading it all.
   */
  handlers: NodeDraft[];
}

const known = new WeakMap<GraphDraft, Reads>();

export function readsOf(graph: GraphDraft): Reads {
  const reads = known.get(graph) ?? gather(graph);
  known.set(graph, reads);
  return reads;
}

function gather(graph: GraphDraft): Reads {
  const paths = graph.uses.flatMap((use) => {
    const { source, kind } = use;
    const parts =
      kind === "template" ? scanTemplate(source).parts : [{ expression: source.trim(), written: source }];
    return parts.flatMap((part) =>
      typeof part === "string"
        ? []
        : pathsIn(part.expression, graph).map((path) => ({ path, use, written: part.written })),
    );
  });
  return { paths, handlers: allNodes(graph).filter(runsCode) };
}

function pathsIn(expression: string, graph: GraphDraft): PlainPath[] {
  try {
    return parseOnce(expression, graph).paths;
  } catch {
    // It is reported where expressions are checked.
    return [];
  }
}

export function toolsOf(node: PlanNode | undefined): readonly string[] {
  return (node && featuresOf(node).tools) ?? [];
}

function runsCode({ node, graph }: NodeDraft): boolean {
  const isFunction = (name: string): boolean =>
    !getOwn(graph.plan.tools, name.split(".")[0] as string)?.source;
  return (node && featuresOf(node).handler) !== undefined || toolsOf(node).some(isFunction);
}

/** Collects which members of one name, such as `vars`, are read. */
export class Members {
  readonly #names = new Set<string>();
  #all = false;

  add(root: string, { paths, handlers }: Reads): void {
    this.#all ||= handlers.length > 0;
    for (const { path } of paths) {
      if (path[0] !== root) continue;
      if (path.length === 1) this.#all = true;
      else this.#names.add(String(path[1]));
    }
  }

  has(name: string): boolean {
    return this.#all || this.#names.has(name);
  }
}
