import type { RunList, RunRow } from "@graph/server/internal";
import "./history.css";
import { type ReactElement, useState } from "react";
import { useGet } from "../api/hooks.ts";
import { href } from "../shell/router.ts";
import { Button } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { duration, when } from "../ui/format.ts";
import { Status } from "./status.tsx";

const POLL_MS = 3000;

interface HistoryProps {
  filter: Record<string, string>;
  /** Without it, the runs are of any graph, and each row names its own. */
  path?: string;
  current?: string;
  empty: ReactElement;
}

function Row({ run, path, current }: { run: RunRow } & Pick<HistoryProps, "path" | "current">): ReactElement {
  return (
    <a
      className="history-row"
      href={path ? href("graphs", path, "run", run.id) : href("runs", run.id)}
      aria-current={run.id === current ? "page" : undefined}
    >
      <span className="history-status">
        <Status status={run.status} />
      </span>
      {!path && <strong className="grow truncate">{run.graph}</strong>}
      {!path && <code className="muted truncate history-extra history-id">{run.id}</code>}
      <span className={`muted small truncate ${path ? "grow" : "history-extra"}`}>
        {run.mode}
        {run.forkOf && ", fork"}
      </span>
      {!path && (
        <span className="muted small history-extra">
          {run.status !== "running" && duration(run.updatedAt - run.createdAt)}
        </span>
      )}
      <span className="muted small history-time">{when(run.createdAt)}</span>
    </a>
  );
}

/** Runs, newest first, a page at a time. */
export function History({ filter, empty, ...row }: HistoryProps): ReactElement | null {
  const [cursors, setCursors] = useState<string[]>([]);
  const cursor = cursors.at(-1);
  const query = new URLSearchParams({ ...filter, limit: "30", ...(cursor && { cursor }) });
  const { data, error } = useGet<RunList>(`api/runs?${query}`, POLL_MS);
  if (!data) return error ? <Notice>{error.message}</Notice> : null;
  const { runs, next } = data;
  if (runs.length === 0 && !cursor) return empty;
  return (
    <>
      <ul className="plain-list history">
        {runs.map((run) => (
          <li key={run.id}>
            <Row run={run} {...row} />
          </li>
        ))}
      </ul>
      {(cursor || next) && (
        <div className="actions">
          <Button isHarmless disabled={!cursor} onClick={() => setCursors(cursors.slice(0, -1))}>
            Newer
          </Button>
          <Button isHarmless disabled={!next} onClick={() => next && setCursors([...cursors, next])}>
            Older
          </Button>
        </div>
      )}
    </>
  );
}
