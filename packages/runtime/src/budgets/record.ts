import type { Awaitable, Store, StoredRecord } from "../extensions/store.ts";
import type { BudgetLimits } from "./types.ts";

/** The key is the namespace. The record belongs to none, so that a tenant cannot lift its cap by erasing. */
export const BUDGET = "budget/1";

const limitsIn = ([record]: StoredRecord[]): BudgetLimits | undefined =>
  record?.value as BudgetLimits | undefined;

/** It is read each time, so that a change holds at once in every process. */
export function readBudget(
  store: Store,
  namespace: string,
  now: number,
): Awaitable<BudgetLimits | undefined> {
  const found = store.records({ kind: BUDGET, key: namespace, now });
  return Array.isArray(found) ? limitsIn(found) : found.then(limitsIn);
}
