import type { Store, UsageEntry, UsageTotal } from "@graph/runtime";
import { Conditions } from "./conditions.ts";
import { decodeName, encodeName } from "./keys.ts";
import type { Query } from "./query.ts";

const AMOUNTS = ["calls", "unpriced_calls", "input_tokens", "output_tokens", "cost", "unreported"];
/** A row stays locked until its commit. With one row for a total, the steps of all its runs would take turns. */
const SHARDS = 16;

const SPENT_AND_RESERVED = `(SELECT namespace, day, graph, model, ${AMOUNTS}, 0 AS reserved FROM $.usage
  UNION ALL SELECT namespace, day, graph, model, 0, 0, 0, 0, 0, 0, cost FROM $.reservations) AS amounts`;

/** Entries as `usedIn` reads them. `serial` says whose they are, where that is not one run. */
export function encodeUsage(entries: readonly (UsageEntry & { serial?: string })[]): string {
  return JSON.stringify(
    entries.map((entry) => ({ unreported: 0, ...entry, model: encodeName(entry.model) })),
  );
}

/** A query for `addToTotals`, of the entries in `parameter`. `join` gives each its run. */
export function usedIn(parameter: string, join: string): string {
  return `SELECT run.namespace, day, run.graph, model, calls, "unpricedCalls", "inputTokens", "outputTokens", entry.cost,
      unreported
    FROM json_to_recordset(${parameter}) AS entry (serial bigint, day text, model text, calls float8,
      "unpricedCalls" float8, "inputTokens" float8, "outputTokens" float8, cost float8, unreported float8) ${join}`;
}

/** The statement that adds the rows of the queries to the totals. They must come in one, which may change a row only once. */
export function addToTotals(...queries: string[]): string {
  return `INSERT INTO $.usage
    SELECT namespace, day, graph, model, pg_backend_pid() % ${SHARDS}, ${AMOUNTS.map((amount) => `sum(${amount})`)}
      FROM (${queries.join(" UNION ALL ")}) AS used (namespace, day, graph, model, ${AMOUNTS})
      GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (namespace, day, graph, model, shard) DO UPDATE
      SET ${AMOUNTS.map((amount) => `${amount} = usage.${amount} + excluded.${amount}`)}`;
}

export async function findUsage(
  query: Query,
  asked: Parameters<Store["usage"]>[0] = {},
): Promise<UsageTotal[]> {
  const where = new Conditions()
    .add("namespace = ?", asked.namespace)
    .add("day >= ?", asked.since)
    .add("day <= ?", asked.until);
  const rows = await query<UsageTotal>(
    `SELECT day, namespace, graph, model, sum(calls) AS calls, sum(unpriced_calls) AS "unpricedCalls",
        sum(input_tokens) AS "inputTokens", sum(output_tokens) AS "outputTokens", sum(cost) AS cost,
        sum(unreported) AS unreported, sum(reserved) AS reserved
      FROM ${SPENT_AND_RESERVED} WHERE ${where} GROUP BY 1, 2, 3, 4 LIMIT $1`,
    ...where.values,
  );
  return rows.map(({ namespace, graph, model, ...rest }) => {
    return { namespace: decodeName(namespace), graph: decodeName(graph), model: decodeName(model), ...rest };
  });
}
