import type { NewRun, Store, UsageEntry, UsageTotal } from "@graph/runtime";
import { Conditions } from "./conditions.ts";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";

const ADD = `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
  calls = calls + excluded.calls, unpriced_calls = unpriced_calls + excluded.unpriced_calls,
  input_tokens = input_tokens + excluded.input_tokens, output_tokens = output_tokens + excluded.output_tokens,
  cost = cost + excluded.cost, unreported = unreported + excluded.unreported`;
export const SPENT_AND_RESERVED = `(SELECT *, 0 AS reserved FROM usage
  UNION ALL SELECT namespace, day, graph, model, 0, 0, 0, 0, 0, 0, cost FROM reservations)`;

/** Call it in a transaction. */
export function addUsage(
  database: Database,
  run: Pick<NewRun, "namespace" | "graph">,
  entry: UsageEntry,
): void {
  const { day, model, calls, unpricedCalls, inputTokens, outputTokens, cost, unreported = 0 } = entry;
  const names = [run.namespace, day, run.graph, model].map(encodeName);
  database.run(ADD, ...names, calls, unpricedCalls, inputTokens, outputTokens, cost, unreported);
}

export function findUsage(database: Database, query: Parameters<Store["usage"]>[0] = {}): UsageTotal[] {
  const where = new Conditions()
    .add("namespace = ?", query.namespace)
    .add("day >= ?", query.since)
    .add("day <= ?", query.until);
  const sql = `SELECT day, namespace, graph, model, total(calls) AS calls, total(unpriced_calls) AS unpricedCalls,
      total(input_tokens) AS inputTokens, total(output_tokens) AS outputTokens, total(cost) AS cost,
      total(unreported) AS unreported, total(reserved) AS reserved
    FROM ${SPENT_AND_RESERVED} WHERE ${where} GROUP BY day, namespace, graph, model`;
  return database.rows<UsageTotal>(sql, ...where.parameters).map((row) => ({
    ...row,
    namespace: decodeName(row.namespace),
    graph: decodeName(row.graph),
    model: decodeName(row.model),
  }));
}
