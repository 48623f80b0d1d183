import type { Run } from "@graph/server/internal";
import type { ReactElement } from "react";
import { Questions } from "../inbox/questions.tsx";
import { Button, IconButton } from "../ui/controls.tsx";
import { Figures } from "./figures.tsx";
import { KeptVisit } from "./kept-visit.tsx";
import { Receivers } from "./receivers.tsx";
import { type RunRecord, spentBy, timeOf, visitsWithin } from "./record.ts";
import { Status } from "./status.tsx";
import { VisitLog } from "./visit-log.tsx";

/** A node, and one visit of it or of something inside it. Without `task`, its latest. */
export interface Selection {
  node: string;
  task?: number;
}

interface NodeDetailsProps {
  run: Run;
  record: RunRecord;
  selection: Selection;
  onSelect: (selection: Selection | undefined) => void;
  /** Absent if the run can only be read. */
  onFork?: (from: string) => void;
}

export function NodeDetails({
  run,
  record,
  selection: { node, task },
  onSelect,
  onFork,
}: NodeDetailsProps): ReactElement {
  const visits = visitsWithin(record, node);
  const visit = visits.findLast((each) => (task === undefined ? each.node === node : each.task === task));
  const seen = new Map<string, number>();
  const options = visits.map((each) => {
    seen.set(each.node, (seen.get(each.node) ?? 0) + 1);
    return (
      <option key={each.task} value={each.task}>
        {each.node}, visit {seen.get(each.node)}
      </option>
    );
  });
  // What starts inside it before its next visit belongs to this one.
  const next = visit && visits.find((each) => each.node === visit.node && each.task > visit.task);
  const own = visit
    ? visitsWithin(record, visit.node).filter(
        (each) => each.task >= visit.task && each.task < (next?.task ?? Infinity),
      )
    : [];
  return (
    <section className="stack run-section" aria-label="Node details">
      <header className="row">
        <h2 className="truncate">{visit?.node ?? node}</h2>
        {visit && <Status status={record.statusOf(visit)} />}
        <span className="grow" />
        {visit && onFork && (
          <Button icon="fork" onClick={() => onFork(visit.node)}>
            Fork
          </Button>
        )}
        <IconButton isHarmless icon="close" label="Back to the run" onClick={() => onSelect(undefined)} />
      </header>
      {visits.length > 1 && (
        <select
          aria-label="Visit"
          value={visit?.task}
          onChange={(event) => onSelect({ node, task: Number(event.target.value) })}
        >
          {options}
        </select>
      )}
      {visit ? (
        <>
          {visit.isKept ? (
            <KeptVisit record={record} visit={visit} />
          ) : (
            <Figures mode={run.mode} spent={spentBy(own)} ms={timeOf(visit)} />
          )}
          {onFork && <Questions run={run.id} node={visit.node} />}
          {onFork && <Receivers run={run} node={visit.node} />}
          <VisitLog key={visit.task} visit={visit} />
        </>
      ) : (
        <p className="muted">The run has not been to this node.</p>
      )}
    </section>
  );
}
