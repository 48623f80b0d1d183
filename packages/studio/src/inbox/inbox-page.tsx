import type { OpenWait, WaitList } from "@graph/server/internal";
import { type ReactElement, type ReactNode, useState } from "react";
import { type Loaded, refresh, useGet } from "../api/hooks.ts";
import { Page } from "../shell/page.tsx";
import { href } from "../shell/router.ts";
import { Button } from "../ui/controls.tsx";
import { Badge, Empty, LoadFailure, Loading } from "../ui/feedback.tsx";
import { when } from "../ui/format.ts";
import { WaitForm } from "./wait-form.tsx";

const KINDS = { human: "Question", approval: "Approval", pause: "Pause" };

const FIRST_PAGE = "api/waits?limit=100";
const POLL_MS = 2000;

export const useWaits = (): Loaded<WaitList> => useGet(FIRST_PAGE, POLL_MS);

function Waits({ waits, children }: { waits: OpenWait[]; children: ReactNode }): ReactElement {
  if (waits.length === 0) {
    return (
      <Empty icon="inbox" title="Nothing is waiting for you">
        A run comes here when it reaches a human node, a tool that needs approval, or a pause.
      </Empty>
    );
  }
  return (
    <div className="page-scroll inbox">
      <div className="stack">
        {waits.map((wait) => (
          <article key={`${wait.run} ${wait.id}`} className="card stack">
            <header className="row wrap">
              <Badge tone="warn">{KINDS[wait.kind]}</Badge>
              <h2 className="grow truncate">
                {wait.graph} <span className="muted optional">at {wait.node}</span>
              </h2>
              <span className="muted small">{when(wait.since)}</span>
              <a className="small" href={href("runs", wait.run)}>
                Open run
              </a>
            </header>
            <WaitForm run={wait.run} wait={wait} />
          </article>
        ))}
        {children}
      </div>
    </div>
  );
}

export function InboxPage(oldest: Loaded<WaitList>): ReactElement {
  const [cursor, setCursor] = useState<string | null>(null);
  const later = useGet<WaitList>(
    cursor ? `${FIRST_PAGE}&cursor=${encodeURIComponent(cursor)}` : undefined,
    POLL_MS,
  );
  const isLater = cursor !== null && later.data?.waits.length !== 0;
  const { data, error } = isLater ? later : oldest;
  return (
    <Page title="Inbox">
      {data ? (
        <Waits waits={data.waits}>
          {(isLater || data.next) && (
            <nav className="row" aria-label="Pages">
              {isLater && <Button onClick={() => setCursor(null)}>Back to the oldest</Button>}
              {data.next && <Button onClick={() => setCursor(data.next)}>Show later ones</Button>}
            </nav>
          )}
        </Waits>
      ) : error ? (
        <LoadFailure error={error} retry={refresh} />
      ) : (
        <Loading />
      )}
    </Page>
  );
}
