import type { WaitList } from "@graph/server/internal";
import type { ReactElement } from "react";
import logo from "../logo.svg";
import { IconButton } from "../ui/controls.tsx";
import { Icon } from "../ui/icon.tsx";
import { href } from "./router.ts";
import { toggleTheme, useTheme } from "./theme.ts";

const SECTIONS = [
  { section: "graphs", label: "Graphs", icon: "graph" },
  { section: "runs", label: "Runs", icon: "clock" },
  { section: "inbox", label: "Inbox", icon: "inbox" },
  { section: "chat", label: "Chat", icon: "chat" },
  { section: "evaluations", label: "Evals", icon: "scales" },
  { section: "usage", label: "Usage", icon: "chart" },
] as const;

export function Navigation({ current, waits }: { current: string; waits?: WaitList }): ReactElement {
  const waiting = waits?.waits.length && `${waits.waits.length}${waits.next ? "+" : ""}`;
  const isDark = useTheme() === "dark";
  return (
    <nav className="rail" aria-label="Studio">
      <img src={logo} alt="Graph Studio" width={28} height={28} />
      {SECTIONS.map(({ section, label, icon }) => (
        <a key={section} href={href(section)} aria-current={section === current ? "page" : undefined}>
          <Icon name={icon} size={19} />
          {label}
          {section === "inbox" && Boolean(waiting) && <span className="rail-count">{waiting}</span>}
        </a>
      ))}
      <IconButton
        isHarmless
        icon={isDark ? "sun" : "moon"}
        label={`Use the ${isDark ? "light" : "dark"} theme`}
        onClick={toggleTheme}
      />
    </nav>
  );
}
