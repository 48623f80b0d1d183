import { nodeTypes, TYPE_NAMES } from "../nodes/index.ts";
import type { Brackets } from "../nodes/node-type.ts";
import type { Kind } from "./chart.ts";

/** The brackets of each kind's shape, in syntax that old versions of Mermaid have too. The legend lists them in this order. */
export const SHAPES = new Map<Kind, Brackets>([
  ["start", ["([", "])"]],
  ["end", ["([", "])"]],
  ...TYPE_NAMES.flatMap((name): [Kind, Brackets][] => {
    const { brackets, isResident } = nodeTypes[name];
    if (!brackets) return [];
    return isResident
      ? [
          [name, brackets],
          ["resident", ["[(", ")]"]],
        ]
      : [[name, brackets]];
  }),
]);

/** Each sets its text's colour with its fill, so that it can be read in a dark theme too. */
export const CLASSES = {
  ran: "fill:#dcfce7,stroke:#15803d,stroke-width:2px,color:#052e16",
  unfinished: "fill:#fef3c7,stroke:#b45309,stroke-width:2px,color:#451a03",
  failed: "fill:#fee2e2,stroke:#b91c1c,stroke-width:2px,color:#450a0a",
  unvisited: "fill:#f4f4f5,stroke:#a1a1aa,stroke-dasharray:4 3,color:#71717a",
  frame: "fill:none,stroke:#a1a1aa",
  ranFrame: "fill:none,stroke:#15803d,stroke-width:2px",
  unfinishedFrame: "fill:none,stroke:#b45309,stroke-width:2px",
  failedFrame: "fill:none,stroke:#b91c1c,stroke-width:2px",
  unvisitedFrame: "fill:none,stroke:#a1a1aa,stroke-dasharray:4 3",
  plain: "fill:none,stroke:none",
} as const;

export type ClassName = keyof typeof CLASSES;

export const STATUSES = ["ran", "unfinished", "failed", "unvisited"] as const;
export type Status = (typeof STATUSES)[number];

export const LINK_STYLES = {
  taken: "stroke:#15803d,stroke-width:3px",
  untaken: "stroke:#a1a1aa,stroke-width:1px",
};

export const BACK_MARK = "↺";
