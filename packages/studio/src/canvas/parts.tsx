import { type Edge, type EdgeProps, Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { memo, type ReactElement, type ReactNode } from "react";
import { type DiagramEdge, type DiagramNode, isMark, type Port } from "./diagram.ts";
import type { Rectangle, Route } from "./geometry.ts";
import { KindIcon } from "./kind-icon.tsx";

export type FlowNode = Node<{ node: DiagramNode; isSelected: boolean }>;
export type FlowEdge = Edge<{ edge: DiagramEdge; route: Route; isSelected: boolean }>;

const PORT_HINTS: Record<Port, string> = {
  out: "Drag to the node that comes next",
  failure: "Drag to the node that takes a failure",
  repeat: "⟲ repeat: drag to the node to go back to",
};

export function flowNode(
  node: DiagramNode,
  { x, y, width, height }: Rectangle,
  isSelected: boolean,
): FlowNode {
  const { id, ports = [] } = node;
  const spot = { width: 12, height: 12 };
  const below = {
    ...spot,
    type: "source",
    position: Position.Bottom,
    x: width / 2 - 6,
    y: height - 6,
  } as const;
  const beside = {
    ...spot,
    type: "source",
    position: Position.Right,
    x: width - 6,
    y: height / 2 - 6,
  } as const;
  return {
    id,
    type: "card",
    position: { x, y },
    // With sizes and ports known beforehand, nothing waits to be measured.
    ...{ width, height, measured: { width, height } },
    handles: [
      { ...below, id: "in", type: "target", position: Position.Top, y: -6 },
      { ...below, id: "out" },
      ...ports.filter((port) => port !== "out").map((port) => ({ ...beside, id: port })),
    ],
    focusable: !isMark(node),
    ariaRole: isMark(node) ? undefined : "button",
    domAttributes: isMark(node) ? { "aria-roledescription": undefined } : { "aria-pressed": isSelected },
    data: { node, isSelected },
  };
}

/** Braces take room that a card lacks, so a placeholder is shown by its colour. */
const withPlaceholders = (text: string): ReactNode[] =>
  text
    .split(/\{\{ ?(.*?) ?\}\}/)
    .map((part, index) => (index % 2 === 0 ? part : <var key={index}>{part}</var>));

export const Card = memo(function Card({ data: { node, isSelected } }: NodeProps<FlowNode>): ReactElement {
  const { id, kind, title, caption, summary, status, visits = 0, problems, ports = [] } = node;
  return (
    <div
      className={isMark(node) ? "canvas-mark" : "canvas-card"}
      data-node={id}
      data-status={status}
      data-problem={problems?.severity}
      data-selected={isSelected || undefined}
    >
      <Handle id="in" type="target" position={Position.Top} isConnectableStart={false} />
      {isMark(node) ? (
        title
      ) : (
        <>
          <div className="row">
            <KindIcon kind={kind} />
            <div className="grow">
              <div className="canvas-title truncate" title={title}>
                {title}
              </div>
              <div className="canvas-caption truncate" title={caption}>
                {caption}
              </div>
            </div>
            {status && status !== "unvisited" && (
              <span className="canvas-status">{visits > 1 ? `${status} ×${visits}` : status}</span>
            )}
          </div>
          {summary && <div className="canvas-summary truncate">{withPlaceholders(summary)}</div>}
          {problems && (
            <span className="canvas-problems">
              {problems.count}
              <span className="visually-hidden"> to fix</span>
            </span>
          )}
        </>
      )}
      {!ports.includes("out") && (
        <Handle id="out" type="source" position={Position.Bottom} isConnectable={false} />
      )}
      {ports.map((port) => (
        <Handle
          key={port}
          id={port}
          type="source"
          position={port === "out" ? Position.Bottom : Position.Right}
          className={`canvas-port ${port}`}
          title={PORT_HINTS[port]}
          aria-hidden
        />
      ))}
    </div>
  );
});

export function flowEdge(
  edge: DiagramEdge,
  route: Route,
  isSelected: boolean,
  isEditable: boolean,
): FlowEdge {
  const { id, from, to, kind } = edge;
  const label = route.label?.text;
  return {
    id,
    type: "wire",
    source: from,
    target: to,
    sourceHandle: "out",
    targetHandle: "in",
    focusable: isEditable,
    ariaRole: isEditable ? "button" : "img",
    ariaLabel: `${from} ${kind === "loop" ? "back to" : "to"} ${to}${label ? `: ${label}` : ""}`,
    data: { edge, route, isSelected },
  };
}

export const Wire = memo(function Wire({ data }: EdgeProps<FlowEdge>): ReactElement | null {
  if (!data) return null;
  const { edge, route, isSelected } = data;
  const { label } = route;
  return (
    <g
      className={`canvas-wire ${edge.kind}`}
      data-edge={`${edge.from}>${edge.to}`}
      data-taken={edge.isTaken}
      data-wrong={edge.isWrong || undefined}
      data-selected={isSelected || undefined}
    >
      <path className="reach" d={route.path} />
      <path className="line" d={route.path} />
      <path className="arrow" d={route.arrow} />
      {label && (
        <g transform={`translate(${label.x} ${label.y})`}>
          <title>{edge.label}</title>
          <rect x={-label.width / 2} y={-11} width={label.width} height={22} rx={11} />
          <text>{label.text}</text>
        </g>
      )}
    </g>
  );
});
