import type { NamespaceBudget } from "@graph/runtime";
import { dollars, table } from "./format.ts";

export function budgetTable(budgets: readonly NamespaceBudget[]): string {
  const rows = budgets.map(
    ({ namespace, maxCost, per, spent, reserved, left, renewsAt, maxRuns, running }) => [
      namespace,
      maxCost === undefined ? "-" : `$${maxCost} a ${per}`,
      dollars(spent),
      dollars(reserved),
      left === undefined ? "-" : dollars(left),
      renewsAt === undefined ? "-" : new Date(renewsAt).toISOString().slice(0, 10),
      maxRuns === undefined ? "-" : `${running} of ${maxRuns}`,
    ],
  );
  return table([
    ["NAMESPACE", "MAX COST", "SPENT", "RESERVED", "LEFT", "RENEWS (UTC)", "RUNNING"],
    ...rows,
  ]).join("\n");
}
