import "./run.css";
import type { Run } from "@graph/server/internal";
import type { Plan } from "@graph/spec";
import { type ReactElement, useCallback, useMemo, useState } from "react";
import { runUrl } from "../api/client.ts";
import { refresh, useGet } from "../api/hooks.ts";
import { useRun } from "../api/use-run.ts";
import { PlanCanvas } from "../canvas/plan-canvas.tsx";
import { MediaRun } from "../media/transfer.ts";
import { LoadFailure, Loading } from "../ui/feedback.tsx";
import { ForkDialog } from "./fork-dialog.tsx";
import { NodeDetails, type Selection } from "./node-details.tsx";
import { type Progress, progressOf } from "./progress.ts";
import type { RunRecord, Visit } from "./record.ts";
import { ReadOnlyHeader, RunHeader, RunSummary } from "./summary.tsx";
import { Timeline } from "./timeline.tsx";

/** A stored run, followed as it goes on. */
export function RunPanel({ id, onForked }: { id: string; onForked: (id: string) => void }): ReactElement {
  const { run, error, record, isLost } = useRun(id);
  const { data: plan, error: planError } = useGet<Plan>(run && runUrl(id, "plan"));
  const failure = error ?? planError;
  if (!run || !plan) return failure ? <LoadFailure error={failure} retry={refresh} /> : <Loading />;
  return <RunBoard {...{ run, plan, record, isLost, onForked }} />;
}

interface RunBoardProps {
  run: Run;
  plan: Plan;
  record: RunRecord;
  isLost?: boolean;
  /** Absent for the run of an evaluation's row, which can only be read. */
  onForked?: (id: string) => void;
}

/** One run: its diagram and timeline, and beside them its outcome or the node that is selected. */
export function RunBoard({ run, plan, record, isLost = false, onForked }: RunBoardProps): ReactElement {
  const isReadOnly = onForked === undefined;
  const [selection, select] = useState<Selection>();
  const [forkFrom, setForkFrom] = useState<string>();
  const selectNode = useCallback(
    (node: string | undefined) => select(node === undefined ? undefined : { node }),
    [],
  );
  // By content, so that tokens do not draw the canvas again.
  const progressText = JSON.stringify(progressOf(plan, record));
  const progress = useMemo((): Progress => JSON.parse(progressText), [progressText]);

  const selectVisit = ({ node, task }: Visit): void => {
    // An imported format may allow a slash in an id.
    const top =
      plan.nodes.find((each) => each.id === node) ??
      plan.nodes.find((each) => node.startsWith(`${each.id}/`));
    select({ node: top?.id ?? node, task });
  };
  return (
    <div className="run-panel">
      {isReadOnly ? <ReadOnlyHeader run={run} record={record} /> : <RunHeader run={run} isLost={isLost} />}
      <div className="run-canvas">
        <PlanCanvas plan={plan} {...progress} selected={selection?.node} onSelect={selectNode} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work from the keyboard */}
      <div className="run-details" tabIndex={0}>
        <MediaRun value={run.id}>
          {selection ? (
            <NodeDetails
              run={run}
              record={record}
              selection={selection}
              onSelect={select}
              onFork={isReadOnly ? undefined : setForkFrom}
            />
          ) : (
            <RunSummary run={run} record={record} isReadOnly={isReadOnly} />
          )}
        </MediaRun>
      </div>
      <Timeline record={record} selected={selection?.task} onSelect={selectVisit} />
      {onForked && forkFrom !== undefined && (
        <ForkDialog run={run} from={forkFrom} onForked={onForked} onClose={() => setForkFrom(undefined)} />
      )}
    </div>
  );
}
