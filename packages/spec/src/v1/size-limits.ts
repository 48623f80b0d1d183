import type { Document } from "../document.ts";
import { isObject, type Json } from "../json/values.ts";
import { typeNamed } from "../nodes/index.ts";
import type { CheckContext } from "./draft.ts";
import { resolveFile } from "./files.ts";

/** A file that includes another many times, which does the same, makes a huge graph out of small files. */
export const MAX_GRAPHS = 10_000;
const MAX_NODES = 100_000;

interface Count {
  graphs: number;
  nodes: number;
}

const valuesOf = (value: Json | undefined): Json[] => (isObject(value) ? Object.values(value) : []);

/**
 * Counts the graphs and nodes that lowering would make, and reports if they are too many. Each file is looked at
 * once however often it is included, so this is quick even then.
 */
export async function isWithinLimits(root: Document, context: CheckContext): Promise<boolean> {
  const counts = new Map<string, Count>();

  async function countFile({ file, value }: Document): Promise<Count> {
    const count = { graphs: 1, nodes: 0 };
    if (!isObject(value)) return count;
    const included: unknown[] = valuesOf(value.tools).map((tool) => isObject(tool) && tool.graph);
    const nodes = [...valuesOf(value.nodes), value.finally];
    for (const node of nodes) {
      if (!isObject(node)) continue;
      count.nodes++;
      included.push(typeNamed(node.type)?.includedFile?.(node));
      for (const inner of [...valuesOf(node.nodes), node.each]) if (inner) nodes.push(inner);
    }
    for (const path of included) {
      if (typeof path !== "string") continue;
      const child = await countIncluded(resolveFile(path, { file }));
      count.graphs += child.graphs;
      count.nodes += child.nodes;
    }
    return count;
  }

  // A file that is missing or includes itself counts as nothing, and is reported when it is lowered.
  async function countIncluded(file: string): Promise<Count> {
    if (!counts.has(file)) {
      counts.set(file, { graphs: 0, nodes: 0 });
      const parsed = counts.size > MAX_GRAPHS ? undefined : await context.parse(file).catch(() => undefined);
      if (parsed?.document) counts.set(file, await countFile(parsed.document));
    }
    return counts.get(file) as Count;
  }

  const { graphs, nodes } = await countFile(root);
  if (graphs <= MAX_GRAPHS && nodes <= MAX_NODES) return true;
  const excess = graphs > MAX_GRAPHS ? `${MAX_GRAPHS} graphs` : `${MAX_NODES} nodes`;
  const message = `With its children, the graph includes more than ${excess}. Repeat work with a map.`;
  // To find a line in a graph that was given as an object, it would have to be written out.
  const place = { file: root.file, line: 1, column: 1, sourceLine: "", length: 0 };
  context.diagnostics.push({ code: "too-large", severity: "error", message, ...place });
  return false;
}
