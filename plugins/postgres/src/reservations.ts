import type { ReservationName, Reserved, RunChanges, Store } from "@graph/runtime";
import { decodeName, encodeName, lock } from "./keys.ts";
import { prepared, type Query } from "./query.ts";
import { addToTotals, encodeUsage, usedIn } from "./usage.ts";

/** A query for `addToTotals`, of the reservations that a clause `ended` has removed. */
const LOST = "SELECT namespace, day, graph, model, 0, 0, 0, 0, 0, cost FROM ended WHERE is_sent";
const OF_HELD = "(namespace, run) = (SELECT namespace, id FROM held)";
const NAMED = "(run, key) IN (SELECT * FROM json_to_recordset($2) AS name (run text, key text))";

/** It leaves out those that are wanted, which a try whose reply was lost may have made. */
const RESERVE = `WITH wanted AS (
    SELECT *, sum(cost) OVER (ORDER BY place) AS upto FROM json_to_recordset($2)
      AS each (place integer, run text, key text, day text, graph text, model text, cost float8)
  ), totals AS (
    SELECT (SELECT coalesce(sum(cost + unreported), 0) FROM $.usage WHERE namespace = $1 AND day >= $3) AS spent,
      (SELECT coalesce(sum(cost), 0) FROM $.reservations
        WHERE namespace = $1 AND day >= $3 AND (run, key) NOT IN (SELECT run, key FROM wanted)) AS others
  ), made AS (
    INSERT INTO $.reservations SELECT $1, run, key, day, graph, model, cost, false FROM wanted, totals
      WHERE spent + others + upto <= $4::float8 + 1e-9
      ON CONFLICT (namespace, run, key) DO UPDATE SET day = excluded.day, cost = excluded.cost RETURNING cost
  ) SELECT (SELECT count(*)::integer FROM made) AS made, spent,
    others + (SELECT coalesce(sum(cost), 0) FROM made) AS reserved FROM totals`;

const encoded = ({ run, key }: ReservationName): ReservationName => ({
  run: encodeName(run),
  key: encodeName(key),
});

/** Call it in a transaction. Only reservations take turns: a step moves an amount from one table to the other at once. */
export async function reserve(
  query: Query,
  ...[namespace, wanted, { since, maxCost }]: Parameters<Store["reserve"]>
): Promise<Reserved> {
  const rows = wanted.map((each, place) => ({
    ...each,
    ...encoded(each),
    place,
    graph: encodeName(each.graph),
    model: encodeName(each.model),
  }));
  await lock(query, "budget", namespace);
  const values = [encodeName(namespace), JSON.stringify(rows), since, maxCost];
  return (await query<Reserved>(prepared(RESERVE), ...values))[0] as Reserved;
}

/** The clauses, each after a comma, by which a step of the run `held` changes its usage and its reservations. */
export function spendingClauses(changes: RunChanges, bind: (value: unknown) => string): string {
  const { usage = [], sends = [], settles = [], endsReservations } = changes;
  const isAmong = (keys: readonly string[]): string => `key = ANY(${bind(keys.map(encodeName))}::text[])`;
  const used = usage.length > 0 ? [usedIn(bind(encodeUsage(usage)), "CROSS JOIN held AS run")] : [];
  let clauses = "";
  if (endsReservations) {
    clauses += `, ended AS (DELETE FROM $.reservations WHERE ${OF_HELD} RETURNING *)`;
    used.push(`${LOST} AND NOT ${isAmong(settles)}`);
  } else {
    if (settles.length > 0)
      clauses += `, settled AS (DELETE FROM $.reservations WHERE ${OF_HELD} AND ${isAmong(settles)})`;
    if (sends.length > 0)
      clauses += `, sent AS (UPDATE $.reservations SET is_sent = true WHERE ${OF_HELD} AND ${isAmong(sends)})`;
  }
  return used.length > 0 ? `${clauses}, totalled AS (${addToTotals(...used)})` : clauses;
}

export async function findReservations(query: Query, namespace: string): Promise<ReservationName[]> {
  const sql = "SELECT run, key FROM $.reservations WHERE namespace = $1";
  const rows = await query<ReservationName>(sql, encodeName(namespace));
  return rows.map(({ run, key }) => ({ run: decodeName(run), key: decodeName(key) }));
}

async function end(query: Query, namespace: string, condition: string, ...values: unknown[]): Promise<void> {
  await query(
    `WITH ended AS (DELETE FROM $.reservations WHERE namespace = $1 AND ${condition} RETURNING *) ${addToTotals(LOST)}`,
    encodeName(namespace),
    ...values,
  );
}

export function endReservations(
  query: Query,
  namespace: string,
  names: readonly ReservationName[],
): Promise<void> {
  return end(query, namespace, NAMED, JSON.stringify(names.map(encoded)));
}

export function endReservationsOfErased(query: Query, namespace: string): Promise<void> {
  return end(query, namespace, "NOT EXISTS (SELECT 1 FROM $.runs WHERE id = reservations.run)");
}
