import type { OpenWait, WaitList } from "@graph/server/internal";
import type { ReactElement } from "react";
import { type Loaded, refresh } from "../api/hooks.ts";
import { Page } from "../shell/page.tsx";
import { href } from "../shell/router.ts";
import { Badge, Empty, LoadFailure, Loading } from "../ui/feedback.tsx";
import { when } from "../ui/format.ts";
import { WaitForm } from "./wait-form.tsx";

const KINDS = { human: "Question", approval: "Approval", pause: "Pause" };

function Waits({ waits }: { waits: OpenWait[] }): ReactElement {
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
      </div>
    </div>
  );
}

export function InboxPage({ data, error }: Loaded<WaitList>): ReactElement {
  return (
    <Page title="Inbox">
      {data ? (
        <Waits waits={data.waits} />
      ) : error ? (
        <LoadFailure error={error} retry={refresh} />
      ) : (
        <Loading />
      )}
    </Page>
  );
}
