import type { ReactElement } from "react";

const CIRCLE = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";

/** Strokes on a grid of 24. */
const PATHS = {
  alert: `${CIRCLE}M12 8v5M12 16v.1`,
  chart: "M4 4v16h16M9 16v-5M13.5 16V7M18 16v-7",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  check: "m5 13 4.5 4.5L19 7",
  chevron: "m9 6 6 6-6 6",
  clock: `${CIRCLE}M12 7v5l3 2`,
  close: "M6 6l12 12M18 6 6 18",
  code: "m8 7-5 5 5 5M16 7l5 5-5 5",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7.5 10.5 12 15l4.5-4.5M5 20h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  fork: "M7 4v16M7 15c0-4 10-1 10-7V4M14 7l3-3 3 3",
  graph: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  info: `${CIRCLE}M12 11v5M12 8v.1`,
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  minus: "M5 12h14",
  moon: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10",
  play: "M7 5v14l12-7z",
  plus: "M12 5v14M5 12h14",
  redo: "m15 5 5 5-5 5M20 10H9a5 5 0 0 0 0 10h3",
  scales: "M12 4v16M8 20h8M5 7h14M5 7l-3 7a3.5 3.5 0 0 0 6 0zM19 7l-3 7a3.5 3.5 0 0 0 6 0z",
  send: "M12 19V5M6 11l6-6 6 6",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M13 5h4v4h-4zM7 15h4v4H7z",
  stop: "M6 6h12v12H6z",
  sun: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1 1M18 18l1 1M5 19l1-1M18 6l1-1",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  undo: "m9 5-5 5 5 5M4 10h11a5 5 0 0 1 0 10h-3",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M5 20h14",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name, size = 16 }: { name: IconName; size?: number }): ReactElement {
  return (
    <svg className="icon" width={size} height={size} viewBox="0 0 24 24" aria-hidden="true">
      <path
        d={PATHS[name]}
        fill="none"
        stroke="currentColor"
        strokeWidth="1.8"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    </svg>
  );
}
