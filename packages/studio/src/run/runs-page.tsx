import { type ReactElement, useState } from "react";
import { Page } from "../shell/page.tsx";
import { href } from "../shell/router.ts";
import { Empty } from "../ui/feedback.tsx";
import { History } from "./history.tsx";
import { STATUSES } from "./status.tsx";

const FILTERS = ["running", "paused", "ok", "failed", "cancelled"] as const;

export function RunsPage(): ReactElement {
  const [status, setStatus] = useState("");
  const tools = (
    <select
      className="page-tool"
      aria-label="Status"
      value={status}
      onChange={(event) => setStatus(event.target.value)}
    >
      <option value="">Any status</option>
      {FILTERS.map((each) => (
        <option key={each} value={each}>
          {STATUSES[each].label}
        </option>
      ))}
    </select>
  );
  const empty = (
    <Empty
      icon="clock"
      title={status ? "No run has this status" : "No runs yet"}
      action={
        <a className="button" href={href("graphs")}>
          Choose a graph
        </a>
      }
    >
      Each run is kept here with its prompts, results and cost.
    </Empty>
  );
  return (
    <Page title="Runs" tools={tools}>
      <div className="page-scroll all-runs stack">
        <History key={status} filter={status ? { status } : {}} empty={empty} />
      </div>
    </Page>
  );
}
