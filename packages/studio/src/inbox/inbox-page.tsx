import type { OpenWait, QuestionList, WaitList } from "@graph/server/internal";
import { type ReactElement, type ReactNode, useState } from "react";
import { ApiError, runUrl } from "../api/client.ts";
import { type Loaded, refresh, useGet } from "../api/hooks.ts";
import { Page } from "../shell/page.tsx";
import { href } from "../shell/router.ts";
import { Button } from "../ui/controls.tsx";
import { Badge, Empty, LoadFailure, Loading } from "../ui/feedback.tsx";
import { when } from "../ui/format.ts";
import { keyOf, type Question } from "./attempt.ts";
import { QuestionCard } from "./question-card.tsx";

const KINDS = { human: "Question", approval: "Approval", pause: "Pause" };

const FIRST_PAGE = "api/waits?limit=100";
const POLL_MS = 2000;

export const useWaits = (): Loaded<WaitList> => useGet(FIRST_PAGE, POLL_MS);

/** Once its wait has left the list, it asks the run what became of it. */
function Card({ wait, isListed }: { wait: OpenWait; isListed: boolean }): ReactElement {
  const [ended, setEnded] = useState<Question>();
  const { data, error } = useGet<QuestionList>(
    isListed || ended ? undefined : runUrl(wait.run, "questions"),
    POLL_MS,
  );
  const now = data?.questions.find(({ id }) => id === wait.id);
  if (now?.outcome && !ended) setEnded(now);
  // Its run has been removed.
  else if (error instanceof ApiError && error.status === 404 && !ended)
    setEnded({ ...wait, outcome: { by: "stopped", at: Date.now() } });
  return (
    <article>
      <QuestionCard
        run={wait.run}
        mode={wait.mode}
        question={ended ?? wait}
        isOnHold={data?.status === "failed"}
        title={
          <>
            <Badge tone={ended ? "neutral" : "warn"}>{KINDS[wait.kind]}</Badge>
            <h2 className="grow">
              {wait.graph} <span className="muted optional">at {wait.node}</span>
            </h2>
          </>
        }
      >
        <span className="muted small">{when(wait.since)}</span>
        <a className="small" href={href("runs", wait.run)}>
          Open run
        </a>
      </QuestionCard>
    </article>
  );
}

/** No card leaves or changes places while the page is open. New ones come at the end. */
function Waits({
  waits,
  emptyTitle,
  children,
}: {
  waits: OpenWait[];
  emptyTitle: string;
  children: ReactNode;
}): ReactElement {
  const listed = new Map(waits.map((wait) => [keyOf(wait.run, wait), wait]));
  const [shown, setShown] = useState(listed);
  if ([...listed.keys()].some((key) => !shown.has(key))) setShown(new Map([...shown, ...listed, ...shown]));
  return (
    <div className="page-scroll inbox">
      <div className="stack">
        {[...shown].map(([key, wait]) => (
          <Card key={key} wait={wait} isListed={listed.has(key)} />
        ))}
        {waits.length === 0 && (
          <Empty icon="inbox" title={emptyTitle}>
            A run comes here when it reaches a human node, a tool that needs approval, or a pause.
          </Empty>
        )}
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
  const isLater = cursor !== null;
  const { data, error } = isLater ? later : oldest;
  return (
    <Page title="Inbox">
      {data ? (
        <Waits
          key={cursor}
          waits={data.waits}
          emptyTitle={isLater ? "Nothing later is waiting" : "Nothing is waiting for you"}
        >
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
