export type NodeStatus = "running" | "waiting" | "done" | "kept" | "failed" | "skipped" | "stopped";

/** Where a wire can be drawn from: the usual way on, the failure route, or a repeat. */
export type Port = "out" | "failure" | "repeat";

export interface DiagramNode {
  id: string;
  /** Picks the icon and the colour. `start` and `end` are marks that no file has a node for. */
  kind: string;
  title: string;
  /** What kind of node it is, in its format's words. */
  caption?: string;
  summary?: string;
  ports?: readonly Port[];
  problems?: { severity: "error" | "warning"; count: number };
  status?: NodeStatus | "unvisited";
  visits?: number;
}

export interface DiagramEdge {
  id: string;
  from: string;
  to: string;
  /** A `hidden` edge only puts its target further down. */
  kind: "plain" | "loop" | "failure" | "hidden";
  label?: string;
  isTaken?: boolean;
  isWrong?: boolean;
}

export interface Diagram {
  nodes: readonly DiagramNode[];
  edges: readonly DiagramEdge[];
}

export type Selection = { type: "node" | "edge"; id: string } | undefined;

/** No format allows brackets in an id. */
export const START = "(start)";
export const startNode: DiagramNode = { id: START, kind: "start", title: "Start" };
export const isMark = ({ id }: DiagramNode): boolean => id.startsWith("(");

export const oneLine = (text: string): string => text.slice(0, 200).replace(/\s+/g, " ").trim();
