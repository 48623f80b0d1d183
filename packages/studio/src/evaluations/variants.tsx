import type { Evaluation } from "@graph/server/internal";
import type { ReactElement } from "react";
import { Badge } from "../ui/feedback.tsx";
import { count, dollars, duration } from "../ui/format.ts";

type Variant = Evaluation["variants"][number];
type Score = Variant["scores"][string];

/** A mean of scores that are equal to the requirement may fall short by this. */
const ROUNDING = 1e-9;

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
const points = (share: number): string => `${share < 0 ? "−" : "+"}${Math.abs(share * 100).toFixed(1)}`;

function Difference({ mean, low, high, significant }: NonNullable<Score["difference"]>): ReactElement {
  return (
    <p className="row wrap small">
      <Badge tone={significant ? (mean > 0 ? "ok" : "danger") : "neutral"}>
        {significant ? (mean > 0 ? "Better" : "Worse") : "Within noise"}
      </Badge>
      <span className="muted">
        {points(mean)} points ({points(low)} to {points(high)})
      </span>
    </p>
  );
}

function ScoreLine({
  name,
  score,
  required,
}: {
  name: string;
  score: Score;
  required?: number;
}): ReactElement {
  const { mean, low, high, difference } = score;
  return (
    <div className="evaluation-score">
      <p className="row wrap">
        <bdi className="grow">{name}</bdi>
        <strong>{percent(mean)}</strong>
        <span className="muted small">
          {percent(low)} to {percent(high)}
        </span>
      </p>
      <svg className="evaluation-interval" aria-hidden="true">
        <rect className="evaluation-track" width="100%" y="4" height="4" rx="2" />
        <rect x={percent(low)} width={percent(high - low)} y="3" height="6" rx="3" opacity="0.45" />
        <circle cx={percent(mean)} cy="6" r="4.5" />
      </svg>
      {difference && <Difference {...difference} />}
      {required !== undefined && mean < required - ROUNDING && (
        <p>
          <Badge tone="danger">Below the required {percent(required)}</Badge>
        </p>
      )}
    </div>
  );
}

/** Each variant's scores with their 95% intervals, and what it took. */
export function Variants({ evaluation }: { evaluation: Evaluation }): ReactElement {
  const { variants, rows } = evaluation;
  const required = new Map(Object.entries(evaluation.require));
  return (
    <div className="evaluation-variants">
      {variants.map((variant, position) => (
        <section key={variant.name} className="card stack" aria-label={`Variant ${variant.name}`}>
          <header className="row wrap">
            <h2>
              <bdi>{variant.name}</bdi>
            </h2>
            {position === 0 && variants.length > 1 && <Badge>Baseline</Badge>}
            {variant.failed > 0 && <Badge tone="danger">{variant.failed.toLocaleString("en")} failed</Badge>}
            <code className="muted small">{[variant.graph, variant.model].filter(Boolean).join(" · ")}</code>
          </header>
          {variant.rows > 0 &&
            Object.entries(variant.scores).map(([name, score]) => (
              <ScoreLine key={name} name={name} score={score} required={required.get(name)} />
            ))}
          <p className="muted small">
            {variant.rows < rows && `${variant.rows.toLocaleString("en")} of ${count(rows, "row")}. `}A run:{" "}
            {dollars(variant.costPerRun)}, {duration(variant.medianLatencyMs)}. Spent: {dollars(variant.cost)}{" "}
            for {count(variant.modelCalls, "call")}
            {variant.cachedCalls > 0 &&
              `, with ${variant.cachedCalls.toLocaleString("en")} more from the cache`}
            .
          </p>
        </section>
      ))}
    </div>
  );
}
