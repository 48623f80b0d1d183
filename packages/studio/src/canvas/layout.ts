import { Graph, layout } from "@dagrejs/dagre";
import { type Diagram, type DiagramEdge, type DiagramNode, isMark } from "./diagram.ts";
import type { Point, Rectangle, Route, Words } from "./geometry.ts";
import { ARROW, routeLoops } from "./loop-routes.ts";

export interface Layout {
  width: number;
  height: number;
  boxes: Map<string, Rectangle>;
  routes: Map<string, Route>;
}

const LONGEST_LABEL = 30;
let ruler: CanvasRenderingContext2D | null | undefined;

function labelOf({ label = "", kind }: DiagramEdge): Words {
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

/** From top to bottom. No edge crosses a node. */
export function layOut({ nodes, edges }: Diagram): Layout {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: 36, edgesep: 16, ranksep: 44 });
  // The library keeps its nodes in plain objects, where an id such as "constructor" is taken.
  const names = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const name = (id: string): string => names.get(id) as string;
  const leadsBack = ({ kind, from, to }: DiagramEdge): boolean => kind === "loop" || from === to;
  const forward = edges
    .filter((edge) => !leadsBack(edge))
    .map((edge, index) => ({
      edge,
      words: labelOf(edge),
      key: { v: name(edge.from), w: name(edge.to), name: `e${index}` },
    }));
  for (const node of nodes) graph.setNode(name(node.id), sizeOf(node));
  for (const { key, words } of forward)
    graph.setEdge(key, { width: words.width, height: words.width && 48, labelpos: "c" });
  if (nodes.length > 0) layout(graph);

  const boxes = new Map<string, Rectangle>();
  for (const { id } of nodes) {
    const { x, y, width, height } = graph.node(name(id));
    boxes.set(id, { x: x - width / 2, y: y - height / 2, width, height });
  }
  const box = (id: string): Rectangle => boxes.get(id) as Rectangle;
  const routes = new Map<string, Route>();
  const occupied: Rectangle[] = [];
  for (const { edge, words, key } of forward) {
    if (edge.kind === "hidden") continue;
    const { points, x, y } = graph.edge(key);
    const bends = (points as Point[]).slice(1, -1).sort((a, b) => a.y - b.y);
    const label = words.text ? { ...words, x, y } : undefined;
    routes.set(edge.id, routeOf(box(edge.from), box(edge.to), bends, label));
    for (const bend of bends)
      occupied.push({ ...bend, width: bend.y === y ? words.width / 2 : 0, height: 0 });
  }
  const loops = edges
    .filter(leadsBack)
    .map((edge) => ({ id: edge.id, from: box(edge.from), to: box(edge.to), words: labelOf(edge) }));
  const back = routeLoops(loops, [...boxes.values()], occupied);
  return {
    width: back.width,
    height: graph.graph().height ?? 0,
    boxes,
    routes: new Map([...routes, ...back.routes]),
  };
}

/** `bends` are from the top down. It leads upwards only in a cycle that is not marked as a loop. */
function routeOf(from: Rectangle, to: Rectangle, bends: readonly Point[], label: Route["label"]): Route {
  const isUpward = to.y < from.y;
  const [upper, lower] = isUpward ? [to, from] : [from, to];
  const aside = isUpward ? 36 : 0;
  const first = { x: upper.x + upper.width / 2 + aside, y: upper.y + upper.height + (isUpward ? ARROW : 0) };
  const last = { x: lower.x + lower.width / 2 + aside, y: lower.y - (isUpward ? 0 : ARROW) };
  // It is straight for as long as it passes a row of nodes, or its label.
  const stops = bends.flatMap(({ x, y }, index) => {
    const reach = index % 2 === 1 ? 32 : label?.y === y ? 11 : 0;
    return reach > 0 ? [-reach, reach].map((away) => ({ x, y: y + away })) : [];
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
