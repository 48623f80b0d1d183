import type { NewRun, ReservationName, Reserved, RunChanges, Store } from "@graph/runtime";
import type { Database } from "./database.ts";
import { decodeName, encodeName } from "./names.ts";
import { SPENT_AND_RESERVED } from "./usage.ts";

// Call those that write in a transaction.

const ONE = "namespace = ? AND run = ? AND key = ?";
const TOTALS = `SELECT total(cost + unreported) AS spent, total(reserved) AS reserved FROM ${SPENT_AND_RESERVED}
  WHERE namespace = ? AND day >= ?`;

function end(database: Database, condition: string, ...names: string[]): void {
  const values = names.map(encodeName);
  if (!database.row(`SELECT 1 FROM reservations WHERE ${condition}`, ...values)) return;
  database.run(
    `INSERT INTO usage SELECT namespace, day, graph, model, 0, 0, 0, 0, 0, cost FROM reservations
      WHERE is_sent AND ${condition} ON CONFLICT DO UPDATE SET unreported = unreported + excluded.unreported`,
    ...values,
  );
  database.run(`DELETE FROM reservations WHERE ${condition}`, ...values);
}

function remove(database: Database, ...names: [namespace: string, run: string, key: string]): void {
  database.run(`DELETE FROM reservations WHERE ${ONE}`, ...names.map(encodeName));
}

export function reserve(
  database: Database,
  ...[namespace, wanted, { since, maxCost }]: Parameters<Store["reserve"]>
): Reserved {
  for (const { run, key } of wanted) remove(database, namespace, run, key);
  let { spent, reserved } = database.row<Reserved>(TOTALS, ...[namespace, since].map(encodeName)) as Reserved;
  let made = 0;
  for (const { run, key, day, graph, model, cost } of wanted) {
    if (spent + reserved + cost > maxCost + 1e-9) break;
    const names = [namespace, run, key, day, graph, model].map(encodeName);
    database.run("INSERT INTO reservations VALUES (?, ?, ?, ?, ?, ?, ?, 0)", ...names, cost);
    reserved += cost;
    made++;
  }
  return { made, spent, reserved };
}

export function changeReservations(database: Database, { namespace, id }: NewRun, changes: RunChanges): void {
  for (const key of changes.settles ?? []) remove(database, namespace, id, key);
  if (changes.endsReservations) end(database, "namespace = ? AND run = ?", namespace, id);
  for (const key of changes.sends ?? [])
    database.run(`UPDATE reservations SET is_sent = 1 WHERE ${ONE}`, ...[namespace, id, key].map(encodeName));
}

export function findReservations(database: Database, namespace: string): ReservationName[] {
  return database
    .rows<ReservationName>("SELECT run, key FROM reservations WHERE namespace = ?", encodeName(namespace))
    .map(({ run, key }) => ({ run: decodeName(run), key: decodeName(key) }));
}

export function endReservations(
  database: Database,
  namespace: string,
  names: readonly ReservationName[],
): void {
  for (const { run, key } of names) end(database, ONE, namespace, run, key);
}

export function endReservationsOfErased(database: Database, namespace: string): void {
  end(database, "namespace = ? AND NOT EXISTS (SELECT 1 FROM runs WHERE id = reservations.run)", namespace);
}
