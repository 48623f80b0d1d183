import type { ReactElement } from "react";
import { dollars, duration } from "../ui/format.ts";
import type { Spent } from "./record.ts";

export function Figures({ spent, ms }: { spent: Spent; ms: number | undefined }): ReactElement {
  const figures = {
    Time: ms === undefined ? "–" : duration(ms),
    Calls: spent.calls,
    Tokens: (spent.inputTokens + spent.outputTokens).toLocaleString("en"),
    Cost: dollars(spent.cost),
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
