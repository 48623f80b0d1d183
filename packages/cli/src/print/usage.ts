import type { UsageReport } from "@graph/runtime";
import papa from "papaparse";
import { dollars, number, plural, table } from "./format.ts";

type Sum = UsageReport["total"];

/** A spreadsheet takes a cell that begins so for a formula. The library's own pattern misses one of several lines. */
const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
const COUNTS = ["calls", "unpricedCalls", "inputTokens", "outputTokens"] as const;

function figuresOf({ calls, unpricedCalls, inputTokens, outputTokens, cost }: Sum): string[] {
  const rest = cost !== null && unpricedCalls > 0 ? ` + ${number(unpricedCalls)} unpriced` : "";
  return [...[calls, inputTokens, outputTokens].map(number), dollars(cost) + rest];
}

export function usageTable({ by, rows, total }: UsageReport): string {
  const lines = table([
    [...by.map((group) => group.toUpperCase()), "CALLS", "TOKENS IN", "TOKENS OUT", "COST"],
    ...rows.map((row) => [...by.map((group) => row[group]?.replace(/\s/g, " ") ?? ""), ...figuresOf(row)]),
    [...by.map((_, at) => (at === 0 ? "total" : "")), ...figuresOf(total)],
  ]);
  if (total.unpricedCalls > 0)
    lines.push(`The cost leaves out ${plural(total.unpricedCalls, "call")} to models without a price.`);
  return lines.join("\n");
}

/** It has no total, which a sum of the column would count again. An unknown cost is an empty cell. */
export function usageCsv({ by, rows }: UsageReport): string {
  const cells = rows.map((row) => [
    ...[...by, ...COUNTS].map((key) => row[key]),
    row.cost?.toFixed(9).replace(/\.?0+$/, ""),
  ]);
  return papa.unparse([[...by, ...COUNTS, "cost"], ...cells], { escapeFormulae: FORMULA, newline: "\n" });
}
