import type { UsageReport } from "@graph/runtime";
import { count, dollars } from "../ui/format.ts";

export type Group = "graph" | "model" | "namespace";
export type Measure = "cost" | "tokens" | "calls";
export type Sum = UsageReport["total"];

/** More colours than this cannot be told apart. */
export const MOST_NAMED = 5;
const DAY_MS = 86_400_000;

export function amountOf(sum: Sum, measure: Measure): number {
  if (measure === "cost") return sum.cost ?? 0;
  return measure === "calls" ? sum.calls : sum.inputTokens + sum.outputTokens;
}

export function costText({ cost, unpricedCalls }: Pick<Sum, "cost" | "unpricedCalls">): string {
  return (
    dollars(cost) +
    (cost !== null && unpricedCalls > 0 ? ` + ${unpricedCalls.toLocaleString("en")} unpriced` : "")
  );
}

export function amountText(sum: Sum, measure: Measure): string {
  return measure === "cost"
    ? costText(sum)
    : count(amountOf(sum, measure), measure === "calls" ? "call" : "token");
}

export interface Day {
  day: string;
  sum: Sum;
  /** The amount of each named series, and then that of all others. */
  parts: number[];
}

/** Each of `length` days from the report's first, with or without usage. Its rows are by day and by `group`. */
export function daysOf(
  report: UsageReport,
  length: number,
  group: Group,
  measure: Measure,
  named: string[],
): Day[] {
  const days = new Map<string, Day>();
  for (let at = 0; at < length; at++) {
    const day = new Date(Date.parse(report.since as string) + at * DAY_MS).toISOString().slice(0, 10);
    const sum = { calls: 0, unpricedCalls: 0, inputTokens: 0, outputTokens: 0, cost: 0 };
    days.set(day, { day, sum, parts: new Array<number>(MOST_NAMED + 1).fill(0) });
  }
  for (const row of report.rows) {
    const day = days.get(row.day as string);
    if (!day) continue;
    const { sum, parts } = day;
    const index = named.indexOf(row[group] as string);
    const series = index < 0 ? MOST_NAMED : index;
    parts[series] = (parts[series] as number) + amountOf(row, measure);
    for (const key of ["calls", "unpricedCalls", "inputTokens", "outputTokens"] as const)
      sum[key] += row[key];
    sum.cost = sum.calls === sum.unpricedCalls ? null : (sum.cost ?? 0) + (row.cost ?? 0);
  }
  return [...days.values()];
}

/** The top of an axis: a round number at or above `most`, whose half is round too. */
export function axisTop(most: number, measure: Measure): number {
  const least = Math.max(most, measure === "cost" ? 0.0002 : 2);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= least) ?? 10);
}
