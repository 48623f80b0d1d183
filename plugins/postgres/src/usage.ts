import type { Store, UsageEntry, UsageTotal } from "@graph/runtime";
import { Conditions } from "./conditions.ts";
import { decodeName, encodeName, encodeOptional, lock } from "./keys.ts";
import type { Query } from "./query.ts";

const AMOUNTS = ["calls", "unpriced_calls", "input_tokens", "output_tokens", "cost"];
/** A row stays locked until its commit. With one row for a total, the steps of all its runs would take turns. */
const SHARDS = 16;

const SPENT_AND_RESERVED = `(SELECT namespace, day, graph, model, ${AMOUNTS}, 0 AS reserved FROM $.usage
  UNION ALL SELECT namespace, day, graph, model, 0, 0, 0, 0, 0, cost FROM $.reservations) AS amounts`;

/** Entries as `usageClauses` reads them. `serial` says whose they are, where that is not one run. */
export function encodeUsage(entries: readonly (UsageEntry & { serial?: string })[]): string {
  const encoded = entries.map(({ model, settles, ...entry }) => ({
    ...entry,
    model: encodeName(model),
    settles: encodeOptional(settles),
  }));
  return JSON.stringify(encoded);
}

/** Clauses of a WITH that add the entries in `parameter` to the totals. `join` gives each its run. */
export function usageClauses(parameter: string, join: string): string {
  return `used AS (
      SELECT run.namespace, run.graph, entry.* FROM json_to_recordset(${parameter}) AS entry (serial bigint, day text,
        model text, calls float8, "unpricedCalls" float8, "inputTokens" float8, "outputTokens" float8, cost float8,
        settles text) ${join}
    ), settled AS (
      DELETE FROM $.reservations WHERE (namespace, key) IN (SELECT namespace, settles FROM used)
    ), totalled AS (
      INSERT INTO $.usage SELECT namespace, day, graph, model, pg_backend_pid() % ${SHARDS}, sum(calls),
          sum("unpricedCalls"), sum("inputTokens"), sum("outputTokens"), sum(cost)
        FROM used GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
        ON CONFLICT (namespace, day, graph, model, shard) DO UPDATE
        SET ${AMOUNTS.map((amount) => `${amount} = usage.${amount} + excluded.${amount}`)}
    )`;
}

/** Call it in a transaction. Only reservations take turns: a step moves an amount from one table to the other at once. */
export async function reserve(
  query: Query,
  ...[reservation, budget]: Parameters<Store["reserve"]>
): Promise<boolean> {
  const { namespace, key, day, graph, model, cost } = reservation;
  await lock(query, "budget", namespace);
  const held = await query(
    `WITH added AS (
      INSERT INTO $.reservations SELECT $1, $2, $3, $4, $5, $7 WHERE $7::float8 + (SELECT coalesce(sum(cost + reserved), 0)
        FROM ${SPENT_AND_RESERVED} WHERE namespace = $1 AND day >= $6) <= $8::float8 + 1e-9
        ON CONFLICT DO NOTHING RETURNING 1
    ) TABLE added UNION ALL SELECT 1 FROM $.reservations WHERE namespace = $1 AND key = $2`,
    ...[namespace, key, day, graph, model, budget.since].map(encodeName),
    ...[cost, budget.maxCost],
  );
  return held.length > 0;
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
        sum(reserved) AS reserved
      FROM ${SPENT_AND_RESERVED} WHERE ${where} GROUP BY 1, 2, 3, 4 LIMIT $1`,
    ...where.values,
  );
  return rows.map(({ namespace, graph, model, ...rest }) => {
    return { namespace: decodeName(namespace), graph: decodeName(graph), model: decodeName(model), ...rest };
  });
}
