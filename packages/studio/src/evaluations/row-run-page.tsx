import type { EvaluatedRun } from "@graph/server/internal";
import { type ReactElement, useMemo } from "react";
import { refresh, useGet } from "../api/hooks.ts";
import { RunRecord } from "../run/record.ts";
import { RunBoard } from "../run/run-panel.tsx";
import { Page } from "../shell/page.tsx";
import { href, useQuery } from "../shell/router.ts";
import { LoadFailure, Loading } from "../ui/feedback.tsx";
import { evaluationUrl } from "./addresses.ts";

export function RowRunPage({ id, run }: { id: string; run: string }): ReactElement {
  const { data, error } = useGet<EvaluatedRun>(evaluationUrl(id, "runs", run));
  const record = useMemo(() => {
    const heard = new RunRecord();
    for (const event of data?.events ?? []) heard.hear(event);
    return heard;
  }, [data]);
  // The way back keeps the filters and the page.
  const parent = { label: "Evaluation", href: `${href("evaluations", id)}?${useQuery()}` };
  return (
    <Page title={data?.run.graph ?? "A row's run"} parent={parent}>
      {data ? (
        <RunBoard run={data.run} plan={data.plan} record={record} />
      ) : error ? (
        <LoadFailure error={error} retry={refresh} />
      ) : (
        <Loading />
      )}
    </Page>
  );
}
