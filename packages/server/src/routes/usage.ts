import type { UsageReport } from "@graph/runtime";
import { type Route, route } from "../http/route.ts";
import { about, count, listOf, number, oneOf, open, orNull, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";

const SUM = {
  calls: count,
  unpricedCalls: about(count, "Those of `calls` whose model has no price."),
  inputTokens: count,
  outputTokens: count,
  cost: about(orNull(number), "USD, without the `unpricedCalls`. Null if there are no others."),
};
const SUMMED = ["calls", "unpricedCalls", "inputTokens", "outputTokens", "cost"] as const;
const REPORT = open(
  {
    by: listOf(oneOf("day", "graph", "model", "namespace")),
    since: text,
    until: text,
    rows: listOf(open({ day: text, graph: text, model: text, namespace: text, ...SUM }, ...SUMMED)),
    total: open(SUM, ...SUMMED),
  },
  "by",
  "rows",
  "total",
);

export function usageRoutes({ runtime }: Parts): Route[] {
  return [
    route({
      method: "get",
      path: "/api/usage",
      summary: "Sum the model calls, tokens and cost of real runs",
      tenants: "own-namespace",
      query: {
        by: about(text, "Any of `day`, `graph`, `model` and `namespace`, with commas. Default: `day`."),
        since: about(text, "The first day in UTC, as `2030-01-31` or as an age such as `30d`."),
        until: about(text, "The last day, which is included."),
        namespace: about(text, "Default: all."),
      },
      gives: { json: REPORT },
      handle: ({ query: { by, ...query } }) =>
        runtime.usage({ ...query, by: by?.split(",").map((name) => name.trim()) as UsageReport["by"] }),
    }),
  ];
}
