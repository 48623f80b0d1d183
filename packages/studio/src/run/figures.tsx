import type { Mode, Run } from "@graph/server/internal";
import type { ReactElement } from "react";
import { dollars, duration } from "../ui/format.ts";
import { type RunRecord, type Spent, spentBy } from "./record.ts";
import { useElapsed } from "./timeline.tsx";

interface FiguresProps {
  spent: Spent;
  ms: number | undefined;
  mode: Mode;
}

/** Those of a whole run. While it works, its events are ahead of its `usage`. */
export function RunFigures({ run, record }: { run: Run; record: RunRecord }): ReactElement {
  const { modelCalls: calls, ...usage } = run.usage;
  const spent = run.status === "running" ? spentBy(record.visits.values()) : { calls, ...usage };
  return <Figures mode={run.mode} spent={spent} ms={useElapsed(record)} />;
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
