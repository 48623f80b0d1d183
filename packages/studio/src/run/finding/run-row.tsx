import type { RunRow } from "@graph/server/internal";
import type { ReactElement } from "react";
import { dollars, duration, when } from "../../ui/format.ts";
import { kindOf } from "../history.tsx";
import { Status } from "../status.tsx";

export const HEAD: ReactElement = (
  <div className="run-row eyebrow" aria-hidden="true">
    {["Status", "Run", "Mode", "Calls", "Cost", "Time", "Started"].map((name) => (
      <span key={name}>{name}</span>
    ))}
  </div>
);

export function Row({ run, href }: { run: RunRow; href: string | undefined }): ReactElement {
  const { cost = null, workedMs = 0, modelCalls = 0, thread, shownVars = {} } = run;
  const vars = Object.entries(shownVars).map(([name, value]) => `${name}=${value}`);
  const notes = [...(thread ? [`Thread ${thread}`] : []), ...vars].join(" · ");
  return (
    <a className="run-row small" href={href}>
      <span>
        <Status status={run.status} />
      </span>
      <span>
        <span className="row">
          <strong className="truncate">{run.graph}</strong>{" "}
          <code className="muted grow truncate" title={run.id}>
            {run.id}
          </code>
        </span>
        {notes && (
          <span className="muted truncate" title={notes}>
            {notes}
          </span>
        )}
      </span>
      <span className="muted">{kindOf(run)}</span>
      <span>
        {modelCalls.toLocaleString("en")}
        <span className="run-unit"> {modelCalls === 1 ? "call" : "calls"}</span>
      </span>
      <span>
        {dollars(cost)}
        {run.mode !== "real" && Boolean(cost) && <span className="muted"> if real</span>}
      </span>
      <span>{run.status === "running" ? "–" : duration(workedMs)}</span>
      <span className="muted" title={new Date(run.createdAt).toLocaleString()}>
        {when(run.createdAt)}
      </span>
    </a>
  );
}
