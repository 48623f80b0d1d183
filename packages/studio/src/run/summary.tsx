import type { Run } from "@graph/server/internal";
import { type ReactElement, useState } from "react";
import { api, runUrl } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import { isOver } from "../api/use-run.ts";
import { Questions } from "../inbox/questions.tsx";
import { ConfirmDialog } from "../ui/confirm-dialog.tsx";
import { Button } from "../ui/controls.tsx";
import { Badge, Notice } from "../ui/feedback.tsx";
import { count, when } from "../ui/format.ts";
import { JsonText, Value } from "../ui/value.tsx";
import { RunFigures } from "./figures.tsx";
import { RunOrigin } from "./origin.tsx";
import { Receivers } from "./receivers.tsx";
import { isCached, type RunRecord } from "./record.ts";
import { Status } from "./status.tsx";
import { Entry, Failure, Streaming } from "./visit-log.tsx";

/** Of a wide map, a few replies are enough to show that it is working. */
const MOST_STREAMS = 4;

interface RunProps {
  run: Run;
  record: RunRecord;
}

/** The status, with what can be done about it. */
export function RunHeader({ run, isLost }: { run: Run; isLost: boolean }): ReactElement {
  const action = useAction();
  const [isAsking, setAsking] = useState(false);
  if (isAsking && isOver(run.status)) setAsking(false);
  // Only from the failure that is shown: a later resume could release a pause, or repeat work.
  const resume = (): Promise<void> =>
    action.run(() => api("POST", runUrl(run.id, "resume"), { updatedAt: run.updatedAt, wait: false }));
  return (
    <div className="run-header">
      <div className="row wrap">
        <span role="status" aria-label="Run status" className="row">
          <Status status={run.status} />
        </span>
        {run.mode !== "real" && <Badge>{run.mode === "dry" ? "Dry run" : "Mock"}</Badge>}
        {isLost && <Badge tone="warn">Reconnecting</Badge>}
        <code className="muted grow truncate">{run.id}</code>
        {!isOver(run.status) && (
          <Button icon="stop" onClick={() => setAsking(true)}>
            Cancel run
          </Button>
        )}
        {run.status === "failed" && (
          <Button icon="redo" onClick={resume}>
            Resume
          </Button>
        )}
      </div>
      {action.error && <Notice>{action.error.message}</Notice>}
      {isAsking && (
        <ConfirmDialog
          title="Cancel this run?"
          verb="Cancel run"
          dismissal="Keep it"
          onConfirm={() => api("POST", runUrl(run.id, "cancel"), {})}
          onClose={() => setAsking(false)}
        >
          <p>Its work stops and its questions close. A cancelled run cannot be resumed.</p>
        </ConfirmDialog>
      )}
    </div>
  );
}

/** For the run of an evaluation's row. */
export function ReadOnlyHeader({ run, record }: RunProps): ReactElement {
  const cached = [...record.visits.values()].flatMap(({ events }) => events).filter(isCached).length;
  return (
    <div className="run-header">
      <div className="row wrap">
        <span role="status" aria-label="Run status" className="row">
          <Status status={run.status} />
        </span>
        <Badge>Evaluation, read-only</Badge>
        {cached > 0 && (
          <span className="muted small">{count(cached, "call")} came from the cache, at no cost.</span>
        )}
      </div>
    </div>
  );
}

export function RunSummary({ run, record, isReadOnly }: RunProps & { isReadOnly: boolean }): ReactElement {
  const visits = [...record.visits.values()];
  const live = visits.filter(
    (visit) => record.statusOf(visit) === "running" && (visit.text || visit.reasoning),
  );
  return (
    <section className="stack run-section" aria-label="Run summary">
      <RunFigures run={run} record={record} />
      {[...record.warnings].map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {run.error && run.status === "failed" && (
        <Entry title={run.error.node ? `Failed at ${run.error.node}` : "Failed"}>
          <Failure error={run.error} />
          {!isReadOnly && (
            <p className="muted small">
              Resume tries the failed node again. If you edit the graph, select a node and fork from it.
            </p>
          )}
        </Entry>
      )}
      {!isReadOnly && <Questions run={run.id} />}
      {!isReadOnly && <Receivers run={run} />}
      {!isReadOnly && run.wakeAt && run.status === "paused" && run.waiting.length === 0 && !run.receiving && (
        <p className="muted small">It goes on at {when(run.wakeAt)}.</p>
      )}
      {live.slice(0, MOST_STREAMS).map((visit) => (
        <Entry key={visit.task} title={`${visit.node} is replying`}>
          <Streaming visit={visit} />
        </Entry>
      ))}
      {run.status === "ok" && (
        <Entry title="Output">
          <Value value={run.output} />
        </Entry>
      )}
      {Object.keys(run.input).length > 0 && (
        <Entry title="Input">
          <Value isExact value={run.input} />
        </Entry>
      )}
      {Object.keys(run.state).length > 0 && (
        <details className="disclosure">
          <summary>State</summary>
          <JsonText value={run.state} />
        </details>
      )}
      {!isReadOnly && <RunOrigin run={run} />}
    </section>
  );
}
