import { dayOf } from "../stores/summary.ts";
import type { BudgetLimits } from "./types.ts";

export interface Period {
  /** Its first day. */
  since: string;
  renewsAt: number;
}

export function periodOf({ per }: BudgetLimits, now: number): Period {
  const date = new Date(now);
  const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate()];
  return per === "day"
    ? { since: dayOf(now), renewsAt: Date.UTC(year, month, day + 1) }
    : { since: dayOf(Date.UTC(year, month)), renewsAt: Date.UTC(year, month + 1) };
}
