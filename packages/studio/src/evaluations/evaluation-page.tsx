import type { Evaluation } from "@graph/server/internal";
import { type ReactElement, useState } from "react";
import { refresh, useGet } from "../api/hooks.ts";
import { Page } from "../shell/page.tsx";
import { href } from "../shell/router.ts";
import { LoadFailure, Loading, Notice } from "../ui/feedback.tsx";
import { count, when } from "../ui/format.ts";
import { evaluationUrl, POLL_MS } from "./addresses.ts";
import { Rows } from "./rows.tsx";
import { EvaluationStatus } from "./status.tsx";
import { Variants } from "./variants.tsx";

function Report({ evaluation }: { evaluation: Evaluation }): ReactElement {
  const { path, rows, repeat, status, isIncomplete, startedAt } = evaluation;
  return (
    <div className="page-scroll stack evaluation">
      <p className="muted small">
        <code>{path}</code> · {when(startedAt)} · {count(rows, "row")}
        {repeat > 1 && `, each ${repeat} times`} · Scores are means with 95% intervals.
      </p>
      {status === "stopped" && (
        <Notice tone="warn">
          It was interrupted, so these are only some of its rows. Run <code>graph eval</code> again to go on.
        </Notice>
      )}
      {isIncomplete && (
        <Notice tone="warn">
          Its limits stopped some rows, which score 0. Raise them, and run it again.
        </Notice>
      )}
      <Variants evaluation={evaluation} />
      <Rows key={status} evaluation={evaluation} />
    </div>
  );
}

export function EvaluationPage({ id }: { id: string }): ReactElement {
  const [isRunning, setRunning] = useState(false);
  const { data, error } = useGet<Evaluation>(evaluationUrl(id), isRunning ? POLL_MS : undefined);
  if (isRunning !== (data?.status === "running")) setRunning(!isRunning);
  return (
    <Page
      title={data?.name ?? "Evaluation"}
      parent={{ label: "Evaluations", href: href("evaluations") }}
      tools={data && <EvaluationStatus {...data} />}
    >
      {data ? (
        <Report evaluation={data} />
      ) : error ? (
        <LoadFailure error={error} retry={refresh} />
      ) : (
        <Loading />
      )}
    </Page>
  );
}
