import type { Run, RunList } from "@graph/server/internal";
import type { ReactElement } from "react";
import { useGet } from "../api/hooks.ts";
import { href } from "../shell/router.ts";
import { Notice } from "../ui/feedback.tsx";
import { when } from "../ui/format.ts";
import { Value } from "../ui/value.tsx";
import { compareHref, runsHref } from "./addresses.ts";
import { POLL_MS } from "./history.tsx";
import { Status } from "./status.tsx";
import { Entry } from "./visit-log.tsx";

const MOST_FORKS = 10;

function Forks({ id }: { id: string }): ReactElement | null {
  const query = new URLSearchParams({ forkOf: id, limit: String(MOST_FORKS) });
  const { data, error } = useGet<RunList>(`api/runs?${query}`, POLL_MS);
  if (!data) return error ? <Notice tone="warn">Its forks could not be loaded.</Notice> : null;
  if (data.runs.length === 0) return null;
  return (
    <Entry title="Forks">
      <ul className="plain-list stack small" aria-label="Forks">
        {data.runs.map((fork) => (
          <li key={fork.id} className="row">
            <Status status={fork.status} />
            <a className="mono grow truncate" href={href("runs", fork.id)}>
              {fork.id}
            </a>
            <span className="muted">{when(fork.createdAt)}</span>
            <a href={compareHref(id, fork.id)}>Compare</a>
          </li>
        ))}
      </ul>
      {data.next && (
        <a className="small" href={runsHref({ forkOf: id })}>
          All its forks
        </a>
      )}
    </Entry>
  );
}

/** How a run was started, and the ways to the runs that it is related to. */
export function RunOrigin({ run }: { run: Run }): ReactElement {
  const { id, graph, thread, forkOf } = run;
  return (
    <>
      {run.shownVars && (
        <Entry title="Variables">
          <Value isExact value={run.shownVars} />
        </Entry>
      )}
      <Entry title="Started" note={when(run.createdAt)} />
      {forkOf && (
        <Entry title="Fork of">
          <p className="row small">
            <a className="mono grow truncate" href={href("runs", forkOf)}>
              {forkOf}
            </a>
            <a href={compareHref(forkOf, id)}>Compare with the original</a>
          </p>
        </Entry>
      )}
      <Forks id={id} />
      <p className="row wrap small run-links">
        <a href={runsHref({ graph, compare: id })}>Compare with another run</a>
        {thread && <a href={runsHref({ thread })}>Runs on its thread</a>}
      </p>
    </>
  );
}
