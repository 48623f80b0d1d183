import type { Point, Rectangle, Route, Words } from "./geometry.ts";

export const ARROW = 7;
const CLEARANCE = 22;
const CORNER = 12;

export interface Loop {
  id: string;
  from: Rectangle;
  to: Rectangle;
  words: Words;
}

const right = ({ x, width }: Rectangle): number => x + width;
const middle = ({ y, height }: Rectangle): number => y + height / 2;

/**
 * Each edge that leads back runs in a lane to the right of all that it passes, so the way forward stays straight.
 * `others` are the labels and bends of the other edges. Gives the routes, and how far right they reach.
 */
export function routeLoops(
  loops: readonly Loop[],
  boxes: readonly Rectangle[],
  others: readonly Rectangle[],
): { routes: Map<string, Route>; width: number } {
  const taken = [...boxes, ...others];
  const routes = new Map<string, Route>();
  const span = ({ from, to }: Loop): number => Math.abs(middle(from) - middle(to));

  /** From a node to the height at which it heads for the lane: sideways, or round its neighbours in the row. */
  const leg = (box: Rectangle, upwards: boolean, shift: number): [Point, ...Point[]] => {
    const row = boxes.filter((other) => middle(other) === middle(box));
    if (row.every(({ x }) => x <= box.x)) return [{ x: right(box), y: middle(box) + shift }];
    const [x, side] = [right(box) - 32 + shift, upwards ? -1 : 1];
    const reach = Math.max(...row.map(({ height }) => height)) / 2 + 18;
    return [box.height / 2, reach].map((away) => ({ x, y: middle(box) + side * away })) as [Point, Point];
  };

  // Inner loops first, so that outer ones go round them.
  for (const { id, from, to, words } of loops.toSorted((a, b) => span(a) - span(b))) {
    const isAlsoLeft = loops.some((other) => other.from === to);
    const out = leg(from, middle(to) <= middle(from), 0);
    const back = leg(to, middle(to) >= middle(from), isAlsoLeft ? -18 : 0);
    const [start, end] = [out.at(-1), back.at(-1)] as [Point, Point];
    const [top, bottom] = [Math.min(start.y, end.y), Math.max(start.y, end.y)];
    const passed = taken.filter(({ y, height }) => y <= bottom && y + height >= top);
    const clear = Math.max(right(from), right(to), ...passed.map(right)) + CLEARANCE;
    // A loop that is too flat to carry its label has it on the outside.
    const isFlat = bottom - top < 50;
    const x = clear + (isFlat ? 8 : words.width / 2);
    const label = { ...words, x: isFlat ? x + 6 + words.width / 2 : x, y: (top + bottom) / 2 };
    taken.push({ x, y: top, width: label.x - x + words.width / 2, height: bottom - top });

    const [tip, before = { x, y: tip.y }] = back;
    const [dx, dy] = [Math.sign(before.x - tip.x), Math.sign(before.y - tip.y)];
    const base = { x: tip.x + dx * ARROW, y: tip.y + dy * ARROW };
    const points = [...out, { x, y: start.y }, { x, y: end.y }, ...back.slice(1), base];
    const arrow = `M${tip.x} ${tip.y}L${base.x + dy * 4.5} ${base.y + dx * 4.5}l${-dy * 9} ${-dx * 9}z`;
    routes.set(id, { path: rounded(points), arrow, label });
  }
  return { routes, width: Math.max(0, ...taken.map(right)) };
}

function rounded(points: readonly Point[]): string {
  const towards = (corner: Point, other: Point): string => {
    const [dx, dy] = [other.x - corner.x, other.y - corner.y];
    const share = Math.min(0.5, CORNER / Math.hypot(dx, dy));
    return `${corner.x + dx * share} ${corner.y + dy * share}`;
  };
  const parts = points.map((point, index) => {
    const [previous, next] = [points[index - 1], points[index + 1]];
    if (!previous || !next) return `${previous ? "L" : "M"}${point.x} ${point.y}`;
    return `L${towards(point, previous)}Q${point.x} ${point.y} ${towards(point, next)}`;
  });
  return parts.join("");
}
