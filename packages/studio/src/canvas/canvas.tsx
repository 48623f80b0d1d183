import { Background, type OnConnectEnd, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { type KeyboardEvent, type ReactElement, useCallback, useMemo, useRef, useState } from "react";
import { IconButton } from "../ui/controls.tsx";
import { type Diagram, isMark, type Port, type Selection } from "./diagram.ts";
import type { Rectangle } from "./geometry.ts";
import { type Layout, layOut, shapeOf } from "./layout.ts";
import { Card, type FlowEdge, type FlowNode, flowEdge, flowNode, Wire } from "./parts.tsx";
import { LEAST_ZOOM, useCamera } from "./use-camera.ts";
import "@xyflow/react/base.css";
import "./canvas.css";

interface CanvasProps {
  diagram: Diagram;
  selection?: Selection;
  onSelect?(selection: Selection): void;
  /** Makes it editable. */
  onConnect?(from: string, to: string, port: Port): void;
}

const NODE_TYPES = { card: Card };
const EDGE_TYPES = { wire: Wire };
const HELP = "Press Enter to select it, and the arrow keys to go to a node nearby.";
const LABELS = { "node.a11yDescription.default": HELP, "node.a11yDescription.keyboardDisabled": HELP };
const ARROWS: Record<string, [x: number, y: number]> = {
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
};

/** Draws a diagram, laid out by itself. It fills its parent. */
export function Canvas(props: CanvasProps): ReactElement {
  return (
    <ReactFlowProvider>
      <Surface {...props} />
    </ReactFlowProvider>
  );
}

function Surface(props: CanvasProps): ReactElement {
  const { diagram, selection, onConnect } = props;
  const frame = useRef<HTMLDivElement>(null);
  const flow = useReactFlow();
  const shape = useMemo(() => shapeOf(diagram), [diagram]);
  // The shape stands for all that the layout reads.
  const layout = useMemo(() => layOut(diagram), [shape]);
  const camera = useCamera(frame, layout, selection?.type === "node" ? selection.id : undefined);

  const isSelected = (type: string, id: string): boolean => selection?.type === type && selection.id === id;
  const nodes = useUnchanged(
    diagram.nodes.map((node) =>
      flowNode(node, layout.boxes.get(node.id) as Rectangle, isSelected("node", node.id)),
    ),
  );
  const edges = useUnchanged(
    diagram.edges.flatMap((edge) => {
      const route = layout.routes.get(edge.id);
      return route ? flowEdge(edge, route, isSelected("edge", edge.id), onConnect !== undefined) : [];
    }),
  );

  // New handlers would draw every node again.
  const latest = useRef(props);
  latest.current = props;
  const onNodeClick = useCallback((_: unknown, { id, data }: FlowNode) => {
    latest.current.onSelect?.(isMark(data.node) ? undefined : { type: "node", id });
  }, []);
  const onEdgeClick = useCallback((_: unknown, { id }: FlowEdge) => {
    if (latest.current.onConnect) latest.current.onSelect?.({ type: "edge", id });
  }, []);
  const onPaneClick = useCallback(() => latest.current.onSelect?.(undefined), []);
  // A wire may be dropped anywhere on a node.
  const onConnectEnd = useCallback<OnConnectEnd>((event, { fromNode, fromHandle, toNode }) => {
    const { clientX, clientY } = "changedTouches" in event ? (event.changedTouches[0] as Touch) : event;
    const under = document.elementFromPoint(clientX, clientY);
    const to = under?.closest<HTMLElement>("[data-node]")?.dataset.node ?? toNode?.id;
    if (
      !fromNode ||
      to === undefined ||
      to.startsWith("(") ||
      (to === fromNode.id && under?.matches(".canvas-port"))
    )
      return;
    latest.current.onConnect?.(fromNode.id, to, fromHandle?.id as Port);
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    const { classList, dataset } = event.target as HTMLElement;
    const type = classList.contains("react-flow__node") ? "node" : "edge";
    const { id } = dataset;
    const arrow = ARROWS[event.key];
    if (event.key === "Escape") props.onSelect?.(undefined);
    else if (id === undefined) return;
    else if (event.key === "Enter" || event.key === " ") props.onSelect?.({ type, id });
    else if (arrow && type === "node") {
      const next = nearest(layout, id, arrow);
      if (next === undefined) return;
      props.onSelect?.({ type, id: next });
      frame.current
        ?.querySelector<HTMLElement>(`.react-flow__node[data-id="${CSS.escape(next)}"]`)
        ?.focus({ preventScroll: true });
    } else return;
    event.preventDefault();
  }

  const zoom = (change: () => unknown) => (): void => {
    camera.hold();
    change();
  };
  return (
    <div ref={frame} className="canvas">
      <ReactFlow<FlowNode, FlowEdge>
        aria-label="Diagram"
        {...{ nodes, edges, onNodeClick, onEdgeClick, onPaneClick, onConnectEnd, onKeyDown }}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        ariaLabelConfig={LABELS}
        onMoveStart={(event) => event && camera.hold()}
        nodesDraggable={false}
        elementsSelectable={false}
        connectOnClick={false}
        zoomOnDoubleClick={false}
        deleteKeyCode={null}
        selectionKeyCode={null}
        panActivationKeyCode={null}
        panOnScroll
        minZoom={LEAST_ZOOM}
        maxZoom={1.6}
      >
        <Background gap={20} size={1.2} />
      </ReactFlow>
      <div className="canvas-zoom">
        <IconButton isHarmless icon="plus" label="Zoom in" onClick={zoom(flow.zoomIn)} />
        <IconButton isHarmless icon="minus" label="Zoom out" onClick={zoom(flow.zoomOut)} />
        <IconButton isHarmless icon="fit" label="Show the whole graph" onClick={camera.fit} />
      </div>
    </div>
  );
}

/** The same objects as last time for the items that are equal, which React Flow then does not draw again. */
function useUnchanged<T extends { id: string }>(items: T[]): T[] {
  const [last] = useState(() => ({ list: [] as T[], byText: new Map<string, T>() }));
  const byText = new Map(
    items.map((item) => {
      const text = JSON.stringify(item);
      return [text, last.byText.get(text) ?? item];
    }),
  );
  const list = [...byText.values()];
  if (list.length !== last.list.length || list.some((item, at) => item !== last.list[at])) last.list = list;
  last.byText = byText;
  return last.list;
}

function nearest({ boxes }: Layout, from: string, [dx, dy]: [number, number]): string | undefined {
  const origin = boxes.get(from) as Rectangle;
  let best: { id?: string; distance: number } = { distance: Infinity };
  for (const [id, box] of boxes) {
    const [x, y] = [box.x - origin.x, box.y + box.height / 2 - origin.y - origin.height / 2];
    const ahead = x * dx + y * dy;
    const distance = ahead + Math.abs(x * dy) / 4 + Math.abs(y * dx) * 4;
    if (ahead > 1 && distance < best.distance && !id.startsWith("(")) best = { id, distance };
  }
  return best.id;
}
