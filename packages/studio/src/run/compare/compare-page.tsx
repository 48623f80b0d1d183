import "./compare.css";
import type { Run } from "@graph/server/internal";
import { type ReactElement, useMemo, useState } from "react";
import { refresh } from "../../api/hooks.ts";
import { type LiveRun, useRun } from "../../api/use-run.ts";
import { Page } from "../../shell/page.tsx";
import { href } from "../../shell/router.ts";
import { Button } from "../../ui/controls.tsx";
import { LoadFailure, Loading } from "../../ui/feedback.tsx";
import { count, when } from "../../ui/format.ts";
import { compareHref } from "../addresses.ts";
import { RunFigures } from "../figures.tsx";
import { kindOf } from "../history.tsx";
import { Status } from "../status.tsx";
import { compareRuns, compareVisits } from "./aspects.ts";
import { ComparedVisit } from "./compared-visit.tsx";
import { Difference } from "./difference.tsx";

const PAGE = 100;
const MOST_OPEN = 5;

type Side = LiveRun & { run: Run };

function Heading({ letter, side: { run, record } }: { letter: string; side: Side }): ReactElement {
  return (
    <section className="card stack" aria-label={`Run ${letter}`}>
      <h2 className="row">
        <span className="row" data-side={letter} />
        <a className="mono grow truncate" href={href("runs", run.id)}>
          {run.id}
        </a>
        <Status status={run.status} />
      </h2>
      <p className="muted small truncate">{[run.graph, kindOf(run), when(run.createdAt)].join(" · ")}</p>
      <RunFigures run={run} record={record} />
    </section>
  );
}

function Comparison({ first, second }: { first: Side; second: Side }): ReactElement {
  const [onlyDiffering, setOnlyDiffering] = useState(false);
  const [most, setMost] = useState(PAGE);
  const whole = useMemo(() => compareRuns(first.run, second.run), [first.run, second.run]);
  const visits = useMemo(
    () => compareVisits(first.record, second.record),
    // Tokens change a record too, and are not compared.
    [first.record, second.record, first.record.length, second.record.length],
  );
  const differing = visits.filter(({ verdict }) => verdict);
  const shown = onlyDiffering ? differing : visits;
  const firstDiffering = differing
    .filter(({ aspects }) => aspects.some(({ differs }) => differs))
    .slice(0, MOST_OPEN);
  return (
    <div className="page-scroll compare stack">
      <div className="compare-sides">
        <Heading letter="A" side={first} />
        <Heading letter="B" side={second} />
      </div>
      {whole.length > 0 && (
        <section className="card stack" aria-label="Whole run">
          {whole.map((aspect) => (
            <Difference key={aspect.name} aspect={aspect} />
          ))}
        </section>
      )}
      <header className="row wrap">
        <h2 className="grow">
          {differing.length.toLocaleString("en")} of {count(visits.length, "visit")}{" "}
          {differing.length === 1 ? "differs" : "differ"}
        </h2>
        <label className="row">
          <input
            type="checkbox"
            checked={onlyDiffering}
            onChange={(event) => setOnlyDiffering(event.target.checked)}
          />
          Only what differs
        </label>
      </header>
      <ol className="plain-list stack" aria-label="Visits">
        {shown.slice(0, most).map((compared) => (
          <ComparedVisit
            key={compared.key}
            compared={compared}
            records={[first.record, second.record]}
            startsOpen={firstDiffering.includes(compared)}
          />
        ))}
      </ol>
      {shown.length > most && (
        <Button isHarmless onClick={() => setMost(most + PAGE)}>
          Show more visits
        </Button>
      )}
    </div>
  );
}

/** Until its events have caught up with it, a run would seem to lack visits. */
const isRead = (side: LiveRun): side is Side =>
  side.record.length > 0 && side.record.status === side.run?.status;

export function ComparePage({ ids }: { ids: [string, string] }): ReactElement {
  const [first, second] = [useRun(ids[0]), useRun(ids[1])];
  const [wereRead, setRead] = useState(false);
  if (!wereRead && isRead(first) && isRead(second)) setRead(true);
  const error = first.error ?? second.error;
  const tools = (
    <a className="button page-tool" href={compareHref(ids[1], ids[0])}>
      Swap
    </a>
  );
  return (
    <Page title="Compare" parent={{ label: "Runs", href: href("runs") }} tools={tools}>
      {wereRead ? (
        <Comparison first={first as Side} second={second as Side} />
      ) : error ? (
        <LoadFailure error={error} retry={refresh} />
      ) : (
        <Loading />
      )}
    </Page>
  );
}
