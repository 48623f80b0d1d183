import "./finding.css";
import type { ReactElement } from "react";
import { Page } from "../../shell/page.tsx";
import { href, useQuery } from "../../shell/router.ts";
import { Empty, Notice } from "../../ui/feedback.tsx";
import { compareHref, runsHref } from "../addresses.ts";
import { RunPages } from "../history.tsx";
import { type Conditions, queryOf, readConditions } from "./conditions.ts";
import { Filters } from "./filters.tsx";
import { HEAD, Row } from "./run-row.tsx";

const NO_RUNS = (
  <Empty
    icon="clock"
    title="No runs yet"
    action={
      <a className="button" href={href("graphs")}>
        Choose a graph
      </a>
    }
  >
    Each run is kept here with its prompts, results and cost.
  </Empty>
);

const NO_MATCH = (
  <Empty icon="clock" title="No run matches">
    A graph and a thread are found by their whole name, and a run by the start of its id.
  </Empty>
);

/** All that it shows is in the address. With `compare` there, a row leads to its comparison with that run. */
export function RunsPage(): ReactElement {
  const address = useQuery();
  const { conditions, wrong } = readConditions(address);
  const [compare, cursor] = ["compare", "cursor"].map((name) => address.get(name) || undefined);
  const isFiltered = Object.keys(conditions).length > 0;
  const change = (changes: Conditions & { cursor?: string }, isSameEdit = false): void => {
    // The page may not have caught up with the last change yet.
    const now = readConditions(new URLSearchParams(location.hash.replace(/^[^?]*/, ""))).conditions;
    location[isSameEdit ? "replace" : "assign"](runsHref({ ...now, compare, ...changes }));
  };
  const linkTo = (id: string): string | undefined => {
    if (compare === undefined) return href("runs", id);
    return id === compare ? undefined : compareHref(compare, id);
  };
  const tools = isFiltered && (
    <a className="button page-tool" href={runsHref({ compare })}>
      Clear filters
    </a>
  );
  return (
    <Page title="Runs" tools={tools}>
      <div className="page-scroll all-runs stack">
        {compare && (
          <Notice tone="accent">
            Choose a run to compare with <a href={href("runs", compare)}>{compare}</a>.
          </Notice>
        )}
        <Filters conditions={conditions} onChange={change} />
        {wrong.length > 0 && (
          <Notice tone="warn">This in the address is no filter, and was left out: {wrong.join(", ")}</Notice>
        )}
        <RunPages
          query={queryOf(conditions)}
          cursor={cursor}
          onPage={(page) => change({ cursor: page })}
          empty={isFiltered ? NO_MATCH : NO_RUNS}
          head={HEAD}
          row={(run) => <Row run={run} href={linkTo(run.id)} />}
        />
      </div>
    </Page>
  );
}
