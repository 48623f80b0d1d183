import type { GraphPlan } from "@graph/spec/plan";
import { type ReactElement, useMemo } from "react";
import { Canvas } from "./canvas.tsx";
import { type Diagram, isMark, type NodeStatus } from "./diagram.ts";
import { planDiagram } from "./plan-diagram.ts";

export interface PlanCanvasProps {
  plan: GraphPlan;
  /** By top-level node. Those that are absent look unvisited. */
  states?: Readonly<Record<string, { status: NodeStatus; visits?: number; summary?: string }>>;
  /** Without it, an edge counts as taken when both of its ends ran. */
  taken?: readonly (readonly [from: string, to: string])[];
  selected?: string;
  onSelect?(id: string | undefined): void;
}

/** A plan of any format, and how far a run has come in it. */
export function PlanCanvas({ plan, states, taken, selected, onSelect }: PlanCanvasProps): ReactElement {
  const bare = useMemo(() => planDiagram(plan), [plan]);
  const diagram = useMemo((): Diagram => {
    if (!states) return bare;
    const byId = new Map(Object.entries(states));
    const ran = (id: string): boolean => (byId.get(id)?.status ?? "skipped") !== "skipped";
    const pairs = taken && new Set(taken.map((pair) => pair.join("\n")));
    const isTaken = (from: string, to: string): boolean =>
      from.startsWith("(") ? ran(to) : (pairs?.has(`${from}\n${to}`) ?? (ran(from) && ran(to)));
    return {
      nodes: bare.nodes.map((node) =>
        isMark(node) ? node : { ...node, status: "unvisited", ...byId.get(node.id) },
      ),
      edges: bare.edges.map((edge) => ({ ...edge, isTaken: isTaken(edge.from, edge.to) })),
    };
  }, [bare, states, taken]);
  return (
    <Canvas
      diagram={diagram}
      selection={selected === undefined ? undefined : { type: "node", id: selected }}
      onSelect={(selection) => onSelect?.(selection?.id)}
    />
  );
}
