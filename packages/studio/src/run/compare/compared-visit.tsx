import { type CSSProperties, type ReactElement, useState } from "react";
import { Badge } from "../../ui/feedback.tsx";
import { count, dollars, duration } from "../../ui/format.ts";
import { type RunRecord, spentBy, timeOf } from "../record.ts";
import { Status } from "../status.tsx";
import type { Compared } from "./aspects.ts";
import { Difference } from "./difference.tsx";
import { type Tree, visitsIn } from "./pairs.ts";

function Outcome({ side, tree, record }: { side: string; tree?: Tree; record: RunRecord }): ReactElement {
  const figuresOf = (whole: Tree): string[] => {
    if (whole.visit.isKept) return [];
    const { calls, cost } = spentBy(visitsIn(whole));
    const isMock = [...visitsIn(whole)].some(({ events }) => events.some((event) => "isMock" in event));
    const ms = timeOf(whole.visit);
    return [
      ...(ms === undefined ? [] : [duration(ms)]),
      ...(calls > 0 ? [count(calls, "call"), isMock ? "nothing spent" : dollars(cost)] : []),
    ];
  };
  return (
    <span className="row muted small" data-side={side}>
      {tree && <Status status={record.statusOf(tree.visit)} />}{" "}
      {tree ? figuresOf(tree).join(" · ") : "Not visited"}
    </span>
  );
}

interface ComparedVisitProps {
  compared: Compared;
  records: [RunRecord, RunRecord];
  startsOpen: boolean;
}

export function ComparedVisit({ compared, records, startsOpen }: ComparedVisitProps): ReactElement {
  const { node, pass, isRepeated, depth, sides, aspects, verdict } = compared;
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <li style={{ "--depth": Math.min(depth, 4) } as CSSProperties}>
      <details className="card" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <span className="row wrap">
            <strong className="truncate">{isRepeated ? `${node}, visit ${pass}` : node}</strong>{" "}
            <Badge tone={verdict ? "warn" : "neutral"}>{verdict || "Same"}</Badge>
          </span>
          <span className="compare-sides">
            <Outcome side="A" tree={sides[0]} record={records[0]} />
            <Outcome side="B" tree={sides[1]} record={records[1]} />
          </span>
        </summary>
        {isOpen && (
          <div className="stack">
            {aspects.map((aspect) => (
              <Difference key={aspect.name} aspect={aspect} />
            ))}
            {aspects.length === 0 && <p className="muted">It has no prompt and no result.</p>}
          </div>
        )}
      </details>
    </li>
  );
}
