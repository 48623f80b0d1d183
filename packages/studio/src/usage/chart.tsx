import { type KeyboardEvent, type PointerEvent, type ReactElement, useState } from "react";
import { amountText, axisTop, type Day, type Measure, MOST_NAMED } from "./series.ts";

const HEIGHT = 100;
/** A few days still get bars, and not slabs. */
const FEWEST_SLOTS = 7;

function tickText(amount: number, measure: Measure): string {
  const text = amount.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  return measure === "cost" ? `$${text}` : text;
}

/** One path for each series, so a year costs the page no more elements than a day. */
function pathOf(days: Day[], series: number, top: number): string {
  const gap = days.length > 100 ? 0 : 0.12;
  return days
    .map(({ parts }, at) => {
      const height = ((parts[series] as number) / top) * HEIGHT;
      const below = (parts.slice(0, series).reduce((sum, part) => sum + part, 0) / top) * HEIGHT;
      return height > 0 ? `M${at + gap} ${HEIGHT - below}v${-height}h${1 - 2 * gap}v${height}z` : "";
    })
    .join("");
}

/** Stacked bars, one a day. The pointer and the arrow keys choose the day whose figure is spelled out. */
export function Chart({ days, measure }: { days: Day[]; measure: Measure }): ReactElement {
  const last = days.length - 1;
  const [chosen, setChosen] = useState(last);
  const choose = (at: number): void => setChosen(Math.min(Math.max(at, 0), last));
  const top = axisTop(Math.max(...days.map(({ parts }) => parts.reduce((sum, part) => sum + part))), measure);
  const slots = Math.max(days.length, FEWEST_SLOTS);
  const left = (days.length - slots) / 2;
  const { day, sum } = days[chosen] as Day;
  const reading = `${day}: ${amountText(sum, measure)}`;

  function onPointer({ clientX, currentTarget }: PointerEvent): void {
    const box = currentTarget.getBoundingClientRect();
    choose(Math.floor(left + ((clientX - box.left) / box.width) * slots));
  }
  function onKeyDown(event: KeyboardEvent): void {
    const [before, after] = [chosen - 1, chosen + 1];
    const to = {
      ArrowLeft: before,
      ArrowDown: before,
      ArrowRight: after,
      ArrowUp: after,
      Home: 0,
      End: last,
    }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    choose(to);
  }
  return (
    <div className="usage-chart">
      <p className="usage-reading">{reading}</p>
      <div className="usage-ticks muted small" aria-hidden="true">
        {[top, top / 2, 0].map((amount) => (
          <span key={amount}>{tickText(amount, measure)}</span>
        ))}
      </div>
      <div
        className="usage-plot"
        role="slider"
        tabIndex={0}
        aria-label={`Chart of ${measure} by day`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={chosen}
        aria-valuetext={reading}
        onPointerMove={onPointer}
        onPointerDown={onPointer}
        onKeyDown={onKeyDown}
      >
        <svg viewBox={`${left} 0 ${slots} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
          <rect className="usage-chosen" x={chosen} width={1} height={HEIGHT} />
          <path
            className="usage-grid"
            d={[0, HEIGHT / 2, HEIGHT].map((y) => `M${left} ${y}h${slots}`).join("")}
          />
          {Array.from({ length: MOST_NAMED + 1 }, (_, series) => series).map((series) => (
            <path key={series} className={`usage-series-${series}`} d={pathOf(days, series, top)} />
          ))}
        </svg>
      </div>
      <div className="usage-days muted small" aria-hidden="true">
        <span>{days[0]?.day}</span>
        {last > 0 && <span>{days[last]?.day}</span>}
      </div>
    </div>
  );
}
