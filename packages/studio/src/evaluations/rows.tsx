import type { EvaluatedRows, Evaluation } from "@graph/server/internal";
import { type ReactElement, useRef } from "react";
import { refresh, useGet } from "../api/hooks.ts";
import { href, useQuery } from "../shell/router.ts";
import { Button, Segmented } from "../ui/controls.tsx";
import { LoadFailure, Loading } from "../ui/feedback.tsx";
import { evaluationUrl, POLL_MS } from "./addresses.ts";
import { RowCard } from "./row-card.tsx";

const PAGE_ROWS = 25;
const SHOWS = { all: "All", worse: "Worse", better: "Better", failed: "Failed" };
type Show = keyof typeof SHOWS;

interface ChoiceProps {
  label: string;
  value: string;
  options: readonly string[];
  onChange(value: string): void;
}

/** The empty option means all. */
function Choice({ label, value, options, onChange }: ChoiceProps): ReactElement {
  return (
    <label className="row small evaluation-choice">
      {label}
      <select value={value} onChange={(event) => onChange(event.target.value)}>
        {options.map((option) => (
          <option key={option} value={option}>
            {option || "All"}
          </option>
        ))}
      </select>
    </label>
  );
}

/** One variant's rows beside the baseline's. All that it shows is in the address. */
export function Rows({
  evaluation: { id, variants, scores, status, repeat },
}: {
  evaluation: Evaluation;
}): ReactElement {
  const address = useQuery();
  const top = useRef<HTMLElement>(null);
  const read = <T extends string>(key: string, options: readonly T[], usual: T): T =>
    options.find((option) => option === address.get(key)) ?? usual;
  const names = variants.map(({ name }) => name);
  const [baseline = "", second = baseline] = names;
  const variant = read("variant", names, second);
  const shows = (variant === baseline ? ["all", "failed"] : Object.keys(SHOWS)) as Show[];
  const chosen = { variant, score: read("score", scores, ""), show: read("show", shows, "all") };
  const page = Number(/^[1-9]\d{0,8}$/.exec(address.get("page") ?? "")?.[0] ?? 1);
  const offset = (page - 1) * PAGE_ROWS;
  const query = new URLSearchParams({ ...chosen, offset: String(offset), limit: String(PAGE_ROWS) });
  // The status is in the key of this component, so the last rows are loaded when it ends.
  const { data, error } = useGet<EvaluatedRows>(
    `${evaluationUrl(id, "rows")}?${query}`,
    status === "running" ? POLL_MS : undefined,
  );

  const change = (changes: Record<string, string>): void =>
    location.assign(`${href("evaluations", id)}?${new URLSearchParams({ ...chosen, ...changes })}`);
  const turnTo = (next: number): void => {
    change({ page: String(next) });
    top.current?.scrollIntoView();
  };
  const total = data?.counts[chosen.show] ?? 0;
  const pages = Math.max(1, Math.ceil(total / PAGE_ROWS));
  return (
    <section ref={top} className="stack evaluation-rows" aria-label="Rows">
      <div className="row wrap">
        <Segmented
          label="Show"
          value={chosen.show}
          options={shows.map((value) => ({
            value,
            label: `${SHOWS[value]}${data ? ` ${data.counts[value].toLocaleString("en")}` : ""}`,
          }))}
          onChange={(show) => change({ show })}
        />
        {names.length > 1 && (
          <Choice
            label="Variant"
            value={variant}
            options={names}
            onChange={(variant) => change({ variant })}
          />
        )}
        {scores.length > 1 && (
          <Choice
            label="Score"
            value={chosen.score}
            options={["", ...scores]}
            onChange={(score) => change({ score })}
          />
        )}
      </div>
      {!data && (error ? <LoadFailure error={error} retry={refresh} /> : <Loading />)}
      {data?.rows.length === 0 && <p className="muted">There are no such rows.</p>}
      <ul className="plain-list stack">
        {data?.rows.map((row) => (
          <RowCard
            key={row.row}
            row={row}
            names={[...new Set([baseline, variant])]}
            isRepeated={repeat > 1}
            runHref={(run) => `${href("evaluations", id, "run", run)}?${address}`}
          />
        ))}
      </ul>
      {data && (pages > 1 || page > 1) && (
        <nav className="row evaluation-pages" aria-label="Pages">
          <Button isHarmless disabled={page === 1} onClick={() => turnTo(Math.min(page - 1, pages))}>
            Previous
          </Button>
          <span className="muted small">
            Page {page.toLocaleString("en")} of {pages.toLocaleString("en")}
          </span>
          <Button isHarmless disabled={page >= pages} onClick={() => turnTo(page + 1)}>
            Next
          </Button>
        </nav>
      )}
    </section>
  );
}
