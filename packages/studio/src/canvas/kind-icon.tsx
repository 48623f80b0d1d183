import type { ReactElement } from "react";
import { type Icon, NODE_TYPES, nodeTypeNamed } from "../node-types.ts";

/** For the kinds of node that only imported formats have. */
const IMPORTED = new Map<string, Icon>(
  Object.entries({
    input: [150, "M3 12h12l-4-4M15 12l-4 4M15 4h5v16h-5"],
    prompt: [150, "M5 6h14M5 12h14M5 18h8"],
    research: [235, "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l5 5"],
    plan: [235, "M4 6h1M4 12h1M4 18h1M9 6h11M9 12h11M9 18h11"],
    act: NODE_TYPES.agent.icon,
    critic: [350, "m5 13 4.5 4.5L19 7"],
    merge: [195, "M6 3c0 8 6 6 6 12v6M18 3c0 8-6 6-6 12"],
    parallel: [195, "M6 4v16M12 4v16M18 4v16"],
    route: [70, "M6 21c0-8 6-6 6-12V3M18 21c0-8-6-6-6-12"],
  }),
);

export function KindIcon({ kind }: { kind: string }): ReactElement {
  const [hue, path] = nodeTypeNamed(kind)?.icon ?? IMPORTED.get(kind) ?? NODE_TYPES.code.icon;
  return (
    <svg className="kind-icon" style={{ "--hue": hue } as object} viewBox="-9 -9 42 42" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}
