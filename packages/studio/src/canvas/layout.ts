import { Graph, layout } from "@dagrejs/dagre";
import { type Diagram, type DiagramEdge, type DiagramNode, isMark } from "./diagram.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Rectangle extends Point {
  width: number;
  height: number;
}

export interface Route {
  path: string;
  arrow: string;
  /** Around its middle. */
  label?: Point & { text: string; width: number };
}

export interface Layout {
  width: number;
  height: number;
  boxes: Map<string, Rectangle>;
  routes: Map<string, Route>;
}

const LONGEST_LABEL = 30;
const PORT_GAP = 36;
const ARROW = 7;
let ruler: CanvasRenderingContext2D | null | undefined;

function labelOf({ label = "", kind }: DiagramEdge): { text: string; width: number } {
  const letters = [...label];
  const short = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : label;
  const text = kind === "loop" ? `↺ ${short}`.trim() : short;
  if (!ruler) {
    ruler = document.createElement("canvas").getContext("2d");
    if (ruler) ruler.font = `500 12px ${getComputedStyle(document.body).fontFamily}`;
  }
  return { text, width: text ? Math.ceil(ruler?.measureText(text).width ?? text.length * 7) + 18 : 0 };
}

const sizeOf = (node: DiagramNode): { width: number; height: number } =>
  isMark(node) ? { width: 76, height: 30 } : { width: 232, height: node.summary ? 78 : 56 };

/** Equal for two diagrams that get the same layout. */
export const shapeOf = ({ nodes, edges }: Diagram): string =>
  JSON.stringify([
    nodes.map((node) => [node.id, sizeOf(node).height]),
    edges.map(({ id, from, to, kind, label }) => [id, from, to, kind, label]),
  ]);

/** From top to bottom. An edge that leads back has a lane of its own, and so never crosses a node. */
export function layOut({ nodes, edges }: Diagram): Layout {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: 36, edgesep: 22, ranksep: 40 });
  // The library keeps its nodes in plain objects, where an id such as "constructor" is taken.
  const names = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const name = (id: string): string => names.get(id) as string;
  const keyOf = ({ from, to, kind }: DiagramEdge, index: number): { v: string; w: string; name: string } => ({
    v: name(kind === "loop" ? to : from),
    w: name(kind === "loop" ? from : to),
    name: `e${index}`,
  });
  for (const node of nodes) graph.setNode(name(node.id), sizeOf(node));
  for (const [index, edge] of edges.entries()) {
    const { width } = labelOf(edge);
    graph.setEdge(keyOf(edge, index), {
      width,
      height: width && 22,
      labelpos: "c",
      weight: edge.kind === "loop" ? 1 : 2,
    });
  }
  if (nodes.length > 0) layout(graph);

  const boxes = new Map<string, Rectangle>();
  for (const { id } of nodes) {
    const { x, y, width, height } = graph.node(name(id));
    boxes.set(id, { x: x - width / 2, y: y - height / 2, width, height });
  }
  const routes = new Map<string, Route>();
  const wires: Wire[] = [];
  for (const [index, edge] of edges.entries()) {
    if (edge.kind === "hidden") continue;
    const { points, x, y } = graph.edge(keyOf(edge, index));
    const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)] as [Rectangle, Rectangle];
    const words = labelOf(edge);
    if (from === to) routes.set(edge.id, selfRoute(from, words));
    else {
      const bends = (points as Point[]).slice(1, -1).sort((a, b) => a.y - b.y);
      const [upper, lower] = from.y < to.y ? [from, to] : [to, from];
      const label = words.text ? { ...words, x, y } : undefined;
      wires.push({ id: edge.id, upper, lower, isUpward: upper === to, bends, label, top: 0, bottom: 0 });
    }
  }
  spread(wires, "upper", "top", 0);
  spread(wires, "lower", "bottom", -1);
  for (const wire of wires) routes.set(wire.id, routeOf(wire));
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, boxes, routes };
}

interface Wire extends Pick<Route, "label"> {
  id: string;
  upper: Rectangle;
  lower: Rectangle;
  isUpward: boolean;
  /** From the top down. */
  bends: Point[];
  /** Where along `upper` and `lower` it is attached. */
  top: number;
  bottom: number;
}

/** Gives the wires on each side of a node their own places, in the order in which they head off. */
function spread(
  wires: readonly Wire[],
  side: "upper" | "lower",
  place: "top" | "bottom",
  bend: number,
): void {
  const groups = new Map<Rectangle, Wire[]>();
  for (const wire of wires) groups.set(wire[side], [...(groups.get(wire[side]) ?? []), wire]);
  for (const [box, group] of groups) {
    group.sort((a, b) => (a.bends.at(bend)?.x ?? 0) - (b.bends.at(bend)?.x ?? 0));
    const forward = group.filter(({ isUpward }) => !isUpward);
    // Wires that go on share the port in the middle, and those that come back stand beside it.
    const middle = box.x + box.width / 2;
    const pivot = forward[0] ? group.indexOf(forward[0]) : -1;
    const gap = Math.min(PORT_GAP, (box.width / 2 - 12) / group.length);
    for (const [index, wire] of group.entries())
      wire[place] = middle + (wire.isUpward ? (index - pivot) * gap : 0);
  }
}

function routeOf({ upper, lower, isUpward, bends, top, bottom, label }: Wire): Route {
  const first = { x: top, y: upper.y + upper.height + (isUpward ? ARROW : 0) };
  const last = { x: bottom, y: lower.y - (isUpward ? 0 : ARROW) };
  // A lane is straight for as long as it passes a row of nodes, or its label.
  const stops = bends.flatMap(({ x, y }, index) => {
    const reach = index % 2 === 1 ? 28 : label?.y === y ? 4 : 0;
    return reach > 0
      ? [
          { x, y: y - reach },
          { x, y: y + reach },
        ]
      : [];
  });
  let path = `M${first.x} ${first.y}`;
  let previous = first;
  for (const point of [...stops, last]) {
    const middle = (previous.y + point.y) / 2;
    path += `C${previous.x} ${middle} ${point.x} ${middle} ${point.x} ${point.y}`;
    previous = point;
  }
  const tip = isUpward ? first : last;
  return { path, label, arrow: `M${tip.x - 4.5} ${tip.y}h9l-4.5 ${isUpward ? -ARROW : ARROW}z` };
}

function selfRoute({ x, y, width, height }: Rectangle, words: { text: string; width: number }): Route {
  const [right, middle] = [x + width, y + height / 2];
  return {
    path: `M${right} ${middle + 18}c44 0 44 -36 ${ARROW} -36`,
    arrow: `M${right + ARROW} ${middle - 22.5}v9l${-ARROW} -4.5z`,
    label: { ...words, x: right + 22 + words.width / 2, y: middle },
  };
}
