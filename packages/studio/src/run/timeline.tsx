import { type ReactElement, useEffect, useState } from "react";
import { Button } from "../ui/controls.tsx";
import { count, duration } from "../ui/format.ts";
import type { RunRecord, Visit } from "./record.ts";
import { STATUSES } from "./status.tsx";

const PAGE = 200;

/** The time since the run began, which goes on while it runs. */
export function useElapsed({ status, startedAt, lastAt }: RunRecord): number {
  // Counted from the last event, since the server's clock may not be this one.
  const [tick, setTick] = useState({ lastAt, since: 0 });
  useEffect(() => {
    if (status !== "running" || lastAt === 0) return;
    const heard = performance.now();
    const timer = setInterval(() => setTick({ lastAt, since: performance.now() - heard }), 200);
    return () => clearInterval(timer);
  }, [status, lastAt]);
  return lastAt - startedAt + (tick.lastAt === lastAt ? tick.since : 0);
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
  return (
    <section className="timeline" aria-label="Timeline">
      <h2 className="eyebrow">Timeline · {count(visits.length, "visit")}</h2>
      {visits.length > shown && (
        <Button variant="ghost" onClick={() => setShown(shown + PAGE)}>
          Show earlier visits
        </Button>
      )}
      <ol className="plain-list">
        {visits.slice(-shown).map((visit) => {
          const { label, tone } = STATUSES[record.statusOf(visit)];
          const from = visit.startedAt - record.startedAt;
          const length = visit.endedAt === undefined ? total - from : visit.endedAt - visit.startedAt;
          return (
            <li key={visit.task}>
              <button type="button" aria-pressed={visit.task === selected} onClick={() => onSelect(visit)}>
                <span className="truncate">{visit.node}</span>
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
