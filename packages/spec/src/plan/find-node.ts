import type { CompiledGraph, CompiledNode } from "./compile-graph.ts";

// A person names a node as `node`, `parent/child`, `map/each` (any item) or `map/2` (that item).
// In a graph that is a tool it is `caller/alias/node`.

export function findNode(
  root: CompiledGraph,
  path: string,
): { node?: CompiledNode; caller?: string; missing?: { name: string; known: string[] } } {
  // An imported format may allow a slash in an id.
  if (root.byId.has(path)) return { node: root.byId.get(path) };
  let node: CompiledNode | undefined;
  let caller: string | undefined;
  for (const [depth, name] of path.split("/").entries()) {
    const graph: CompiledGraph | undefined = depth === 0 ? root : node?.child;
    const called = node && !node.each && !node.child ? node.graph.callable.get(name) : undefined;
    if (called) caller ??= path.split("/", depth).join("/");
    const inGraph = (name === "finally" && graph?.finally) || graph?.byId.get(name) || called;
    const next: CompiledNode | undefined = node?.each && /^(each|\d+)$/.test(name) ? node.each : inGraph;
    if (!next) return { missing: { name, known: node?.each ? ["each"] : [...(graph?.byId.keys() ?? [])] } };
    node = next;
  }
  return { node, caller };
}
