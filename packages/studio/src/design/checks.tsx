import type { Bounds } from "@graph/spec";
import type { ReactElement } from "react";
import { count } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import type { Checked } from "./checking/checker.ts";
import type { Problem } from "./checking/problem.ts";
import { TypicalRun } from "./forecast.tsx";

const MOST_LISTED = 50;

/** Rounded up, since a bound may not be too low. */
const dollars = (cost: number): string =>
  `$${(Math.ceil(cost * 100 - 1e-9) / 100).toLocaleString("en", { minimumFractionDigits: 2 })}`;

function WorstCase({
  bounds: { modelCalls, tokens, cost, units, unknown },
  format,
}: {
  bounds: Bounds;
  format?: string;
}): ReactElement {
  const parts = [
    modelCalls === null ? "model calls unknown" : count(modelCalls, "model call"),
    tokens ? count(tokens, "token") : undefined,
    units ? count(units, "unit") : undefined,
    modelCalls !== 0 && (cost === null ? "cost unknown" : dollars(cost)),
  ];
  // The key that is missing is one of version 1.
  const open = cost === null && format === undefined ? unknown[0] : undefined;
  return (
    <p className="design-worst muted">
      Worst case: <strong>{parts.filter(Boolean).join(" · ")}</strong>
      {open && ` (needs ${open.key} for ${open.node})`}
    </p>
  );
}

interface ChecksProps {
  file: string;
  checked: Checked;
  /** That of the saved file, if there is one. */
  revision?: string;
  isUnsaved?: boolean;
  /** Absent where the file cannot be edited. */
  onShow?(problem: Problem): void;
}

function ProblemLine({
  file,
  problem,
  onShow,
}: Omit<ChecksProps, "checked"> & { problem: Problem }): ReactElement {
  const line = { className: "design-problem", "data-severity": problem.severity };
  const words = (
    <>
      <Icon name="alert" size={14} />
      <span className="grow">{problem.message}</span>
      <span className="muted">
        {problem.file === file ? `line ${problem.line}` : `${problem.file}:${problem.line}`}
      </span>
    </>
  );
  return onShow ? (
    <button type="button" {...line} onClick={() => onShow(problem)}>
      {words}
    </button>
  ) : (
    <div {...line}>{words}</div>
  );
}

/** What the validator finds, the most that a run can cost, and what it usually does. */
export function Checks({
  file,
  checked: { text, problems, plan, bounds, failure, readers = [] },
  revision,
  isUnsaved = false,
  onShow,
}: ChecksProps): ReactElement {
  const errors = problems.filter(({ severity }) => severity === "error").length;
  const warnings = problems.length - errors;
  const found = [errors && count(errors, "error"), warnings && count(warnings, "warning")]
    .filter(Boolean)
    .join(", ");
  const tone = failure || errors ? "error" : warnings ? "warning" : "ok";
  const listed = problems.toSorted((a, b) => a.severity.localeCompare(b.severity)).slice(0, MOST_LISTED);
  return (
    <section className="design-checks" aria-label="Checks">
      {problems.length > 0 && (
        <ul className="plain-list">
          {listed.map((problem) => (
            <li key={`${problem.file}:${problem.line}:${problem.column}:${problem.message}`}>
              <ProblemLine {...{ file, problem, onShow }} />
            </li>
          ))}
        </ul>
      )}
      <div className="row wrap">
        <p className="row grow design-verdict" role="status" data-severity={tone}>
          <Icon name={tone === "ok" ? "check" : "alert"} size={14} />
          {failure ??
            (text === undefined
              ? "Checking…"
              : errors && onShow
                ? `${found}: cannot be saved`
                : found || "No problems")}
        </p>
        {readers.length > 0 && <p className="design-worst muted">Used by {readers.join(", ")}</p>}
        {bounds && <WorstCase bounds={bounds} format={plan?.format} />}
        {revision && <TypicalRun key={revision} path={file} isUnsaved={isUnsaved} />}
      </div>
    </section>
  );
}
