import type { EvaluatedRows } from "@graph/server/internal";
import type { ReactElement } from "react";
import { Exact } from "../ui/exact.tsx";
import { Badge } from "../ui/feedback.tsx";
import { Value, Verbatim } from "../ui/value.tsx";

type Row = EvaluatedRows["rows"][number];

interface RowProps {
  row: Row;
  /** The variants that are shown, in order. */
  names: readonly string[];
  isRepeated: boolean;
  runHref(run: string): string;
}

function Result({
  result,
  title,
  href,
}: {
  result: Row["results"][number];
  title: string;
  href: string;
}): ReactElement {
  const { scores, output, error } = result;
  return (
    <div className="stack evaluation-result">
      <p className="row">
        <bdi className="eyebrow grow">{title}</bdi>
        <a className="small" href={href} aria-label={`Open run of ${title}`}>
          Open run
        </a>
      </p>
      {error ? (
        <p className="field-error">
          Failed: <Exact text={error.message} />
        </p>
      ) : (
        <Verbatim text={output ?? ""} />
      )}
      {Object.entries(scores).map(([name, { value, reason }]) => (
        <p key={name} className="small">
          <Badge tone={value === 1 ? "ok" : value === 0 ? "danger" : "warn"}>
            {name} {Number(value.toFixed(2))}
          </Badge>{" "}
          {reason && (
            <bdi className="muted">
              <Exact text={reason} />
            </bdi>
          )}
        </p>
      ))}
    </div>
  );
}

/** A row's data, and beside it what each variant made of it. */
export function RowCard({
  row: { row, change, values, results },
  names,
  isRepeated,
  runHref,
}: RowProps): ReactElement {
  return (
    <li className="card evaluation-row">
      <div className="stack evaluation-result">
        <h3 className="row">
          Row {(row + 1).toLocaleString("en")}
          {change === "worse" && <Badge tone="danger">Worse</Badge>}
          {change === "better" && <Badge tone="ok">Better</Badge>}
        </h3>
        <Value isExact value={values} />
      </div>
      {names.map((name) => (
        <div key={name} className="stack">
          {results
            .filter(({ variant }) => variant === name)
            .map((result) => (
              <Result
                key={result.run}
                result={result}
                title={isRepeated ? `${name}, repeat ${result.repeat + 1}` : name}
                href={runHref(result.run)}
              />
            ))}
        </div>
      ))}
    </li>
  );
}
