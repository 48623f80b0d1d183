import type { Forecast } from "@graph/server/internal";
import { type ReactElement, useState } from "react";
import { useGet } from "../api/hooks.ts";
import { Button } from "../ui/controls.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/feedback.tsx";
import { count, dollars, duration } from "../ui/format.ts";

type Typical = NonNullable<Forecast["typical"]>;
type Figures = Typical["byNode"][string];

const REASONS: Record<keyof Forecast["leftOut"], string> = {
  failed: "that failed",
  cancelled: "cancelled",
  otherModel: "with another model",
  earlierVersion: "of earlier versions",
};

function Cell<T>({ median, p95, show }: { median: T; p95: T; show(amount: T): string }): ReactElement {
  return (
    <td>
      {show(median)}
      {median !== null && <div className="muted">{show(p95)}</div>}
    </td>
  );
}

function Row({ name, figures }: { name: string; figures: Figures }): ReactElement {
  return (
    <tr>
      <th scope="row">
        <bdi>{name}</bdi>
      </th>
      <Cell {...figures.cost} show={dollars} />
      <Cell {...figures.modelCalls} show={(calls) => calls.toLocaleString("en")} />
      <Cell {...figures.timeMs} show={duration} />
    </tr>
  );
}

function Details({ typical, isUnsaved }: { typical: Typical; isUnsaved: boolean }): ReactElement {
  const { runs, evaluated, few, current, model, suggestedMaxCost, leftOut } = typical;
  const uncounted = Object.entries(REASONS).flatMap(([reason, words]) => {
    const amount = leftOut[reason as keyof typeof REASONS];
    return amount > 0 ? `${count(amount, "run")} ${words}` : [];
  });
  return (
    <>
      {!current && (
        <Notice tone="warn">
          These runs are of earlier versions. The file as it is may cost more or less.
        </Notice>
      )}
      {current && isUnsaved && <Notice tone="warn">These runs are without your unsaved changes.</Notice>}
      <p>
        From {count(runs, "run")}
        {model && ` with ${model}`}
        {evaluated > 0 && `, ${evaluated === runs ? "all" : evaluated} from evaluations`}. Each figure is the
        median, with the {few ? "highest" : "95th percentile"} below it.
        {few && " That is too few runs for a 95th percentile, so the next may take much more."}
      </p>
      <table className="figure-table" aria-label="By node">
        <thead>
          <tr className="eyebrow">
            <th scope="col">Node</th>
            <th scope="col">Cost</th>
            <th scope="col">Calls</th>
            <th scope="col">Time</th>
          </tr>
        </thead>
        <tbody>
          <Row name="The whole run" figures={typical} />
          {Object.entries(typical.byNode).map(([node, figures]) => (
            <Row key={node} name={node} figures={figures} />
          ))}
        </tbody>
      </table>
      {suggestedMaxCost !== null && (
        <p>
          Suggested limit: <code>max_cost: {suggestedMaxCost}</code>. It has room for the worst case that a
          call reserves.
        </p>
      )}
      {uncounted.length > 0 && <p className="muted small">Not counted: {uncounted.join(", ")}.</p>}
    </>
  );
}

/** What the saved file's runs have taken. Nothing until it has had one. */
export function TypicalRun({ path, isUnsaved }: { path: string; isUnsaved: boolean }): ReactElement | null {
  const typical = useGet<Forecast>(`api/forecast?${new URLSearchParams({ path })}`).data?.typical;
  const [isOpen, setOpen] = useState(false);
  if (!typical) return null;
  const { cost, modelCalls, timeMs, runs, current } = typical;
  const medians = [count(modelCalls.median, "model call"), duration(timeMs.median)];
  if (modelCalls.p95 > 0) medians.push(dollars(cost.median));
  return (
    <>
      <button
        type="button"
        className="design-typical muted"
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {current && !isUnsaved ? "Typical" : "Before it was edited"}, in {count(runs, "run")}:{" "}
        <strong>{medians.join(" · ")}</strong>
      </button>
      {isOpen && (
        <Dialog title="What a run takes" onClose={() => setOpen(false)}>
          <div className="actions design-typical-close">
            <Button isHarmless onClick={() => setOpen(false)}>
              Close
            </Button>
          </div>
          <Details typical={typical} isUnsaved={isUnsaved} />
        </Dialog>
      )}
    </>
  );
}
