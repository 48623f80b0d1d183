import type { Mode } from "@graph/server/internal";
import type { ReactElement } from "react";
import { dollars, duration } from "../ui/format.ts";
import type { Spent } from "./record.ts";

interface FiguresProps {
  spent: Spent;
  ms: number | undefined;
  mode: Mode;
}

export function Figures({ spent, ms, mode }: FiguresProps): ReactElement {
  const figures = {
    Time: ms === undefined ? "–" : duration(ms),
    Calls: spent.calls.toLocaleString("en"),
    Tokens: (spent.inputTokens + spent.outputTokens).toLocaleString("en"),
    // A mock is priced by its length, and nothing is paid.
    [mode === "real" ? "Cost" : "Cost if real"]: dollars(spent.cost),
  };
  return (
    <dl className="figures">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
