import { isList, isObject, type Json } from "@graph/spec/json";

export function isGraphForge(value: Json): boolean {
  if (!isObject(value) || isList(value.nodes)) return false;
  const { graph = null, nodes, edges } = value;
  if (isObject(graph))
    return nodes !== undefined || edges !== undefined || "source_dir" in graph || "state_fields" in graph;
  const hasStart = (edge: Json): boolean => isObject(edge) && "start" in edge;
  return graph === null && isObject(nodes) && isList(edges) && edges.some(hasStart);
}
