import type { UsageReport } from "@graph/runtime";
import type { ReactElement } from "react";
import { costText, type Group, MOST_NAMED, type Sum } from "./series.ts";

function Figures({ sum }: { sum: Sum }): ReactElement {
  return (
    <>
      <td>{sum.calls.toLocaleString("en")}</td>
      <td className="usage-wide">{sum.inputTokens.toLocaleString("en")}</td>
      <td className="usage-wide">{sum.outputTokens.toLocaleString("en")}</td>
      <td className="usage-narrow">{(sum.inputTokens + sum.outputTokens).toLocaleString("en")}</td>
      <td>{costText(sum)}</td>
    </>
  );
}

/** It is the chart's legend too, so `rows` come in the order of its series. */
export function Totals({
  rows,
  total,
  group,
}: Pick<UsageReport, "rows" | "total"> & { group: Group }): ReactElement {
  return (
    <table className="usage-totals">
      <caption className="visually-hidden">Usage by {group}</caption>
      <thead>
        <tr className="eyebrow">
          <th scope="col">{group}</th>
          <th scope="col">Calls</th>
          <th scope="col" className="usage-wide">
            Tokens in
          </th>
          <th scope="col" className="usage-wide">
            Tokens out
          </th>
          <th scope="col" className="usage-narrow">
            Tokens
          </th>
          <th scope="col">Cost</th>
        </tr>
      </thead>
      <tbody>
        <tr className="usage-total">
          <th scope="row">Total</th>
          <Figures sum={total} />
        </tr>
        {rows.map((row, at) => (
          <tr key={row[group]}>
            <th scope="row">
              <span className={`usage-swatch usage-series-${Math.min(at, MOST_NAMED)}`} />
              <bdi>{row[group]}</bdi>
            </th>
            <Figures sum={row} />
          </tr>
        ))}
      </tbody>
    </table>
  );
}
