import type { DocumentPath } from "@graph/spec";
import type { Diagram, DiagramNode, Selection } from "../canvas/diagram.ts";
import { isWithin } from "./checking/path-at.ts";
import type { Problem } from "./checking/problem.ts";
import type { Dialect } from "./dialects/dialect.ts";

/** The node or the edge that is written at a path. */
export function selectionAt(dialect: Dialect, path: DocumentPath | undefined): Selection {
  const { root, diagram } = dialect;
  const id = isWithin(path, [...root, "nodes"]) ? path?.[root.length + 1] : undefined;
  if (id !== undefined) return { type: "node", id: String(id) };
  const edge = diagram.edges.find((each) => isWithin(path, dialect.edgePath(each.id)));
  return edge && { type: "edge", id: edge.id };
}

export const pathOf = (dialect: Dialect, { type, id }: NonNullable<Selection>): DocumentPath =>
  type === "node" ? [...dialect.root, "nodes", id] : dialect.edgePath(id);

/** The diagram, with each problem on the node or the edge that has it. */
export function withProblems(dialect: Dialect, problems: readonly Problem[]): Diagram {
  const marks = new Map<string, DiagramNode["problems"]>();
  const wrong = new Set<string>();
  for (const { path, severity } of problems) {
    const at = selectionAt(dialect, path);
    if (at?.type === "edge" && severity === "error") wrong.add(at.id);
    if (at?.type !== "node") continue;
    const mark = marks.get(at.id);
    marks.set(at.id, {
      severity: mark?.severity === "error" ? "error" : severity,
      count: (mark?.count ?? 0) + 1,
    });
  }
  const { nodes, edges } = dialect.diagram;
  return {
    nodes: nodes.map((node) => ({ ...node, problems: marks.get(node.id) })),
    edges: edges.map((edge) => ({ ...edge, isWrong: wrong.has(edge.id) })),
  };
}
