import type { Box, Kind, Link } from "./chart.ts";
import { BACK_MARK, type ClassName, SHAPES, STATUSES, type Status } from "./looks.ts";

export interface LegendEntry {
  kind: Kind;
  lines: string[];
  className?: ClassName;
}

/** The legend has an entry only for what the diagram uses. */
export function legendOf(
  boxes: readonly Box[],
  links: readonly Link[],
  statuses: ReadonlySet<Status>,
): LegendEntry[] {
  const used = new Set(boxes.map(({ kind }) => kind));
  const kinds = [...SHAPES.keys()].filter((kind) => used.has(kind) && kind !== "start" && kind !== "end");
  const arrows = [
    links.some(({ isBack }) => isBack) && `${BACK_MARK} loops back`,
    links.some(({ exit }) => exit === "failure") && "dotted: failure route",
    statuses.size > 0 && "green line: path taken",
    statuses.size > 0 && "×2: twice",
  ].filter((line) => typeof line === "string");
  return [
    ...kinds.map((kind) => ({ kind, lines: [kind === "resident" ? "resident agent" : kind] })),
    ...STATUSES.filter((status) => statuses.has(status)).map(
      (status): LegendEntry => ({ kind: "start", lines: [status], className: status }),
    ),
    ...(arrows.length > 0 ? [{ kind: "agent", lines: arrows, className: "plain" } as const] : []),
  ];
}
