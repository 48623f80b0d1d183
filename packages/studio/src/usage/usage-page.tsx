import "./usage.css";
import type { UsageReport } from "@graph/runtime";
import type { ReactElement } from "react";
import { refresh, useGet } from "../api/hooks.ts";
import { Page } from "../shell/page.tsx";
import { href, useQuery } from "../shell/router.ts";
import { Segmented } from "../ui/controls.tsx";
import { Empty, LoadFailure, Loading, Notice } from "../ui/feedback.tsx";
import { count } from "../ui/format.ts";
import { Chart } from "./chart.tsx";
import { amountOf, daysOf, type Group, type Measure, MOST_NAMED } from "./series.ts";
import { Totals } from "./totals.tsx";

const CHOICES = {
  days: { "1": "Today", "7": "7 days", "30": "30 days", "90": "90 days", "365": "Year" },
  by: { graph: "Graph", model: "Model", namespace: "Namespace" },
  show: { cost: "Cost", tokens: "Tokens", calls: "Calls" },
};
const LABELS = { days: "Period", by: "Group by", show: "Measure" };
type Choice = keyof typeof CHOICES;

function Report({ days, group, shown }: { days: number; group: Group; shown: Measure }): ReactElement {
  const url = `api/usage?since=${days - 1}d&by=`;
  const [daily, totals] = [useGet<UsageReport>(`${url}day,${group}`), useGet<UsageReport>(url + group)];
  const error = daily.error ?? totals.error;
  if (!daily.data || !totals.data) return error ? <LoadFailure error={error} retry={refresh} /> : <Loading />;
  const { total } = totals.data;
  if (totals.data.rows.length === 0)
    return (
      <Empty icon="chart" title="No usage in this period">
        The model calls of real runs are counted here. Mock and dry runs have none.
      </Empty>
    );
  // Without any price, a chart of cost would say that all was free.
  const measure = shown === "cost" && total.cost === null ? "tokens" : shown;
  const rows = totals.data.rows.toSorted((a, b) => amountOf(b, measure) - amountOf(a, measure));
  const named = rows.slice(0, MOST_NAMED).map((row) => row[group] as string);
  return (
    <>
      {total.unpricedCalls > 0 && (
        <Notice tone="warn">
          The cost leaves out {count(total.unpricedCalls, "call")} to models without a price.
          {measure !== shown && " The chart shows tokens."}
        </Notice>
      )}
      <section className="card" aria-label="By day, in UTC">
        <Chart key={days} days={daysOf(daily.data, days, group, measure, named)} measure={measure} />
      </section>
      <Totals rows={rows} total={total} group={group} />
    </>
  );
}

/** All that it shows is in the address. */
export function UsagePage(): ReactElement {
  const address = useQuery();
  const read = (name: Choice, usual: string): string => {
    const given = address.get(name) ?? "";
    return Object.hasOwn(CHOICES[name], given) ? given : usual;
  };
  const chosen = { days: read("days", "30"), by: read("by", "graph"), show: read("show", "cost") };
  return (
    <Page title="Usage">
      <div className="page-scroll usage stack">
        <div className="row wrap">
          {(Object.keys(CHOICES) as Choice[]).map((name) => (
            <Segmented
              key={name}
              label={LABELS[name]}
              value={chosen[name]}
              options={Object.entries(CHOICES[name]).map(([value, label]) => ({ value, label }))}
              onChange={(value) =>
                location.assign(`${href("usage")}?${new URLSearchParams({ ...chosen, [name]: value })}`)
              }
            />
          ))}
        </div>
        <Report days={Number(chosen.days)} group={chosen.by as Group} shown={chosen.show as Measure} />
      </div>
    </Page>
  );
}
