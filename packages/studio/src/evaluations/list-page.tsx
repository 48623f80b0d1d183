import type { EvaluationList } from "@graph/server/internal";
import type { ReactElement } from "react";
import { refresh, useGet } from "../api/hooks.ts";
import { Page } from "../shell/page.tsx";
import { href } from "../shell/router.ts";
import { Empty, LoadFailure, Loading } from "../ui/feedback.tsx";
import { count, when } from "../ui/format.ts";
import { POLL_MS } from "./addresses.ts";
import { EvaluationStatus } from "./status.tsx";

const EXAMPLE = `eval: 1
graph: triage
data: tickets.csv
scores:
  right:
    if: output.category == row.category`;

const NONE = (
  <Empty
    icon="scales"
    title="No evaluations yet"
    action={<pre className="code-block evaluation-example">{EXAMPLE}</pre>}
  >
    An evaluation scores a graph on rows of data. Save a file like this as <code>triage.eval.yaml</code>, and
    run <code>graph eval</code> in this folder.
  </Empty>
);

export function ListPage(): ReactElement {
  const { data, error } = useGet<EvaluationList>("api/evaluations", POLL_MS);
  const body = (): ReactElement => {
    if (!data) return error ? <LoadFailure error={error} retry={refresh} /> : <Loading />;
    if (data.evaluations.length === 0) return NONE;
    return (
      <div className="page-scroll">
        <ul className="plain-list stack" aria-label="Evaluations">
          {data.evaluations.map((each) => (
            <li key={each.id}>
              <a className="card evaluation-link" href={href("evaluations", each.id)}>
                <span className="row wrap">
                  <strong className="grow">
                    <bdi>{each.name}</bdi>
                  </strong>
                  <span className="muted small">{when(each.startedAt)}</span>
                  <EvaluationStatus {...each} />
                </span>
                <span className="muted small">
                  <code>{each.path}</code> · {count(each.rows, "row")} · {each.variants.join(", ")}
                </span>
              </a>
            </li>
          ))}
        </ul>
      </div>
    );
  };
  return <Page title="Evaluations">{body()}</Page>;
}
