export type UsageGroup = "day" | "graph" | "model" | "namespace";

export interface UsageQuery {
  /** One row for each combination of these, in this order. Default: `["day"]`. With none there is only the total. */
  by?: readonly UsageGroup[];
  /**
   * The first day: a date such as `2030-01-31`, an age such as `30d`, or a time in milliseconds since the epoch. Days
   * are in UTC, and an age or a time stands for the whole day that it falls on.
   */
  since?: string | number;
  /** The last day, which is included. */
  until?: string | number;
  /** Default: all. */
  namespace?: string;
}

export interface UsageSum {
  calls: number;
  /** Those of `calls` whose model has no price. */
  unpricedCalls: number;
  inputTokens: number;
  outputTokens: number;
  /** USD, without the `unpricedCalls`. Null if there are no others. */
  cost: number | null;
}

export type UsageRow = Partial<Record<UsageGroup, string>> & UsageSum;

export interface UsageReport {
  by: UsageGroup[];
  /** The days that the query's `since` and `until` stood for. */
  since?: string;
  until?: string;
  rows: UsageRow[];
  total: UsageSum;
}
