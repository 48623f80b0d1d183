import type { ReactElement } from "react";

const SPARK = "M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z";
const DIAMOND = "M12 3l9 9-9 9-9-9z";
const CODE = "m8 7-5 5 5 5M16 7l5 5-5 5";

/** A hue, and strokes on a grid of 24. Nodes that do like work share a hue. */
const LOOKS = new Map<string, [hue: number, path: string]>(
  Object.entries({
    agent: [280, SPARK],
    gate: [70, DIAMOND],
    human: [350, "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4 21c1-8 15-8 16 0"],
    code: [235, CODE],
    command: [235, "m5 7 5 5-5 5M13 17h6"],
    tool: [235, "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3"],
    transform: [195, "M4 8h15l-4-4M20 16H5l4 4"],
    map: [195, "m12 4 9 5-9 5-9-5zM3 14l9 5 9-5"],
    graph: [195, "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4"],
    input: [150, "M3 12h12l-4-4M15 12l-4 4M15 4h5v16h-5"],
    output: [150, "M6 21V4h13l-3 4.5 3 4.5H6"],
    prompt: [150, "M5 6h14M5 12h14M5 18h8"],
    research: [235, "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l5 5"],
    plan: [235, "M4 6h1M4 12h1M4 18h1M9 6h11M9 12h11M9 18h11"],
    act: [280, SPARK],
    critic: [350, "m5 13 4.5 4.5L19 7"],
    merge: [195, "M6 3c0 8 6 6 6 12v6M18 3c0 8-6 6-6 12"],
    parallel: [195, "M6 4v16M12 4v16M18 4v16"],
    route: [70, "M6 21c0-8 6-6 6-12V3M18 21c0-8-6-6-6-12"],
  }),
);

export function KindIcon({ kind }: { kind: string }): ReactElement {
  const [hue, path] = LOOKS.get(kind) ?? [235, CODE];
  return (
    <svg className="kind-icon" style={{ "--hue": hue } as object} viewBox="-9 -9 42 42" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}
