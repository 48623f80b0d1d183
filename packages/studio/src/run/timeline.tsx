import { type ReactElement, useEffect, useRef, useState } from "react";
import { Button } from "../ui/controls.tsx";
import { count, duration } from "../ui/format.ts";
import type { RunRecord, Visit } from "./record.ts";
import { STATUSES } from "./status.tsx";

const PAGE = 200;

/** The run's working time, which goes on between its events. */
export function useElapsed({ status, elapsed, isLost }: RunRecord): number {
  const isTicking = status === "running" && !isLost;
  // Counted from the last event, since the server's clock may not be this one.
  const [tick, setTick] = useState({ elapsed, since: 0 });
  useEffect(() => {
    if (!isTicking) return;
    const heard = performance.now();
    const timer = setInterval(() => setTick({ elapsed, since: performance.now() - heard }), 200);
    return () => clearInterval(timer);
  }, [isTicking, elapsed]);
  return elapsed + (isTicking && tick.elapsed === elapsed ? tick.since : 0);
}

interface TimelineProps {
  record: RunRecord;
  selected?: number;
  onSelect: (visit: Visit) => void;
}

export function Timeline({ record, selected, onSelect }: TimelineProps): ReactElement {
  const [shown, setShown] = useState(PAGE);
  const total = Math.max(1, useElapsed(record));
  const visits = [...record.visits.values()];
  const frame = useRef<HTMLElement>(null);
  // While the run goes on, its newest visit stays in view, unless the reader is in the list.
  useEffect(() => {
    const list = frame.current;
    if (list && record.status === "running" && !list.matches(":hover, :focus-within"))
      list.scrollTop = list.scrollHeight;
  }, [record, visits.length]);
  return (
    <section ref={frame} className="timeline" aria-label="Timeline">
      <h2 className="eyebrow">Timeline · {count(visits.length, "visit")}</h2>
      {visits.length > shown && (
        <Button isHarmless variant="ghost" onClick={() => setShown(shown + PAGE)}>
          Show earlier visits
        </Button>
      )}
      <ol className="plain-list">
        {visits.slice(-shown).map((visit) => {
          const { label, tone } = STATUSES[record.statusOf(visit)];
          const from = visit.startedAt;
          const length = visit.endedAt === undefined ? total - from : visit.endedAt - visit.startedAt;
          return (
            <li key={visit.task}>
              <button type="button" aria-pressed={visit.task === selected} onClick={() => onSelect(visit)}>
                <span className="truncate" title={visit.node}>
                  {visit.node}
                </span>
                <span className="timeline-track">
                  <span
                    className={`tone-${tone}`}
                    style={{ left: `${(100 * from) / total}%`, width: `${(100 * length) / total}%` }}
                  />
                </span>
                <span className="muted">{label === "Done" ? duration(length) : label}</span>
              </button>
            </li>
          );
        })}
      </ol>
    </section>
  );
}
