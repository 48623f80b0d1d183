import type { NamespaceBudget } from "@graph/runtime";
import { type Route, route } from "../http/route.ts";
import { about, count, number as dollars, open, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";

const BUDGET = open(
  {
    namespace: text,
    maxCost: about(dollars, "USD for each period."),
    per: about(text, "`day` or `month`, in UTC."),
    maxRuns: count,
    spent: about(dollars, "In this period, with `unreported`."),
    unreported: about(dollars, "The most that calls may have cost beyond what their providers reported."),
    reserved: about(dollars, "By calls in flight."),
    left: dollars,
    renewsAt: about(count, "Milliseconds since the epoch."),
    running: count,
  },
  "namespace",
);

export function budgetRoutes({ runtime }: Parts): Route[] {
  return [
    route({
      method: "get",
      path: "/api/budget",
      summary: "Get a namespace's budget, with what is spent and left. Without one, it has only `namespace`",
      tenants: "own-namespace",
      query: { namespace: about(text, "Default: `default`.") },
      gives: { json: BUDGET },
      async handle({
        query: { namespace = "default" },
      }): Promise<Partial<NamespaceBudget> & { namespace: string }> {
        return (await runtime.budgets.get(namespace)) ?? { namespace };
      },
    }),
  ];
}
