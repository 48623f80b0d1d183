import type { FileRow, RunList, RunRow } from "@graph/server/internal";
import "./history.css";
import { type ReactElement, type ReactNode, useState } from "react";
import { ApiError } from "../api/client.ts";
import { useGet } from "../api/hooks.ts";
import { href } from "../shell/router.ts";
import { Button } from "../ui/controls.tsx";
import { Loading, Notice } from "../ui/feedback.tsx";
import { when } from "../ui/format.ts";
import { runsHref } from "./addresses.ts";
import { Status } from "./status.tsx";

export const POLL_MS = 3000;

interface RunPagesProps {
  /** The conditions, as the server takes them. */
  query: Record<string, string>;
  cursor: string | undefined;
  onPage: (cursor: string | undefined) => void;
  empty: ReactElement;
  head?: ReactNode;
  row: (run: RunRow) => ReactNode;
}

/** Runs, newest first, a page at a time. The store applies the conditions, so none is missed. */
export function RunPages({ query, cursor, onPage, empty, head, row }: RunPagesProps): ReactElement {
  const urlOf = (at: string | null | undefined): string =>
    `api/runs?${new URLSearchParams({ ...query, limit: "30", ...(at && { cursor: at }) })}`;
  const { data, error } = useGet<RunList>(urlOf(cursor), POLL_MS);
  // A cursor leads only to older runs, so the way back is noted. After a reload it leads to the newest.
  const [before] = useState(() => new Map<string, string | undefined>());
  if (data?.runs.length === 0 && !cursor) return empty;
  const next = data?.next;
  const isLost = cursor && error instanceof ApiError && [400, 422].includes(error.status);
  const older = (): void => {
    before.set(urlOf(next), cursor);
    onPage(next ?? undefined);
  };
  return (
    <>
      {!data &&
        (error ? (
          <Notice>{isLost ? "This address names no page of the list." : error.message}</Notice>
        ) : (
          <Loading />
        ))}
      {data?.runs.length === 0 && <p className="muted">There are no older runs.</p>}
      {data && data.runs.length > 0 && (
        <div className="history">
          {head}
          <ul className="plain-list" aria-label="Runs">
            {data.runs.map((run) => (
              <li key={run.id}>{row(run)}</li>
            ))}
          </ul>
        </div>
      )}
      {(cursor || next) && (
        <div className="actions">
          <Button isHarmless disabled={!cursor} onClick={() => onPage(before.get(urlOf(cursor)))}>
            {!cursor || before.has(urlOf(cursor)) ? "Newer" : "Newest"}
          </Button>
          <Button isHarmless disabled={!next} onClick={older}>
            Older
          </Button>
        </div>
      )}
    </>
  );
}

export const kindOf = ({ mode, forkOf }: RunRow): string => (forkOf ? `${mode}, fork` : mode);

/** A run knows its file by where that was, so after a move only the graph's name finds it. */
function NoHistory({ name }: { name: string }): ReactElement | null {
  const { data, error } = useGet<RunList>(
    name ? `api/runs?${new URLSearchParams({ graph: name, limit: "1" })}` : undefined,
  );
  if (name && !data && !error) return null;
  return data?.runs.length ? (
    <p className="muted small">
      No run was started from this file. There are{" "}
      <a href={runsHref({ graph: name })}>runs of a graph with its name</a>.
    </p>
  ) : (
    <p className="muted small">This graph has not run yet.</p>
  );
}

/** The runs of one graph's file. */
export function History({
  file: { path, name },
  current,
}: {
  file: FileRow;
  current?: string;
}): ReactElement {
  const [cursor, setCursor] = useState<string>();
  const row = (run: RunRow): ReactElement => (
    <a
      className="history-row"
      href={href("graphs", path, "run", run.id)}
      aria-current={run.id === current ? "page" : undefined}
    >
      <span className="history-status">
        <Status status={run.status} />
      </span>
      <span className="muted small truncate grow">{kindOf(run)}</span>
      <span className="muted small history-time">{when(run.createdAt)}</span>
    </a>
  );
  return (
    <section className="stack run-section run-history" aria-label="History">
      <header className="row">
        <h2 className="grow">History</h2>
        <a className="small" href={runsHref({ path })}>
          Filter
        </a>
      </header>
      <RunPages
        query={{ path }}
        cursor={cursor}
        onPage={setCursor}
        row={row}
        empty={<NoHistory name={name} />}
      />
    </section>
  );
}
