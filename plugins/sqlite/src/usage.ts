import type { NewRun, Store, UsageEntry, UsageTotal } from "@graph/runtime";
import { Conditions } from "./conditions.ts";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";

const ADD = `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
  calls = calls + excluded.calls, unpriced_calls = unpriced_calls + excluded.unpriced_calls,
  input_tokens = input_tokens + excluded.input_tokens, output_tokens = output_tokens + excluded.output_tokens,
  cost = cost + excluded.cost`;
const SPENT_AND_RESERVED = `(SELECT *, 0 AS reserved FROM usage
  UNION ALL SELECT namespace, day, graph, model, 0, 0, 0, 0, 0, cost FROM reservations)`;
const RESERVE = `INSERT INTO reservations SELECT ?1, ?2, ?3, ?4, ?5, ?6
  WHERE (SELECT total(cost + reserved) FROM ${SPENT_AND_RESERVED} WHERE namespace = ?1 AND day >= ?7) + ?6 <= ?8 + 1e-9`;

/** Call it in a transaction. */
export function addUsage(
  database: Database,
  run: Pick<NewRun, "namespace" | "graph">,
  entry: UsageEntry,
): void {
  const { day, model, calls, unpricedCalls, inputTokens, outputTokens, cost, settles } = entry;
  const names = [run.namespace, day, run.graph, model].map(encodeName);
  database.run(ADD, ...names, calls, unpricedCalls, inputTokens, outputTokens, cost);
  if (settles !== undefined)
    database.run(
      "DELETE FROM reservations WHERE namespace = ? AND key = ?",
      ...[run.namespace, settles].map(encodeName),
    );
}

/** Call it in a transaction. */
export function reserve(database: Database, ...[reservation, budget]: Parameters<Store["reserve"]>): boolean {
  const { namespace, key, day, graph, model, cost } = reservation;
  const name = [namespace, key].map(encodeName);
  if (database.row("SELECT 1 FROM reservations WHERE namespace = ? AND key = ?", ...name)) return true;
  const place = [day, graph, model].map(encodeName);
  return database.run(RESERVE, ...name, ...place, cost, encodeName(budget.since), budget.maxCost) > 0;
}

export function findUsage(database: Database, query: Parameters<Store["usage"]>[0] = {}): UsageTotal[] {
  const where = new Conditions()
    .add("namespace = ?", query.namespace)
    .add("day >= ?", query.since)
    .add("day <= ?", query.until);
  const sql = `SELECT day, namespace, graph, model, total(calls) AS calls, total(unpriced_calls) AS unpricedCalls,
      total(input_tokens) AS inputTokens, total(output_tokens) AS outputTokens, total(cost) AS cost,
      total(reserved) AS reserved
    FROM ${SPENT_AND_RESERVED} WHERE ${where} GROUP BY day, namespace, graph, model`;
  return database.rows<UsageTotal>(sql, ...where.parameters).map((row) => ({
    ...row,
    namespace: decodeName(row.namespace),
    graph: decodeName(row.graph),
    model: decodeName(row.model),
  }));
}
