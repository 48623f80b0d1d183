/** What a namespace may use, over all of its runs and in all processes. */
export interface BudgetLimits {
  /** USD for each period. */
  maxCost?: number;
  /** The period, in UTC. A month unless it is given. */
  per?: "day" | "month";
  /** How many runs may be running at once. Paused ones do not count. */
  maxRuns?: number;
}

/** The amounts are in USD, for the present period. Without `maxCost`, that is the month. */
export interface NamespaceBudget extends BudgetLimits {
  namespace: string;
  /** It includes `unreported`. */
  spent: number;
  /** The most that calls may have cost beyond what their providers reported. */
  unreported: number;
  /** By calls in flight. */
  reserved: number;
  left?: number;
  /** When the next period begins, in milliseconds since the epoch. */
  renewsAt?: number;
  /** How many runs are running, if it has `maxRuns`. */
  running?: number;
}

export interface Budgets {
  /** Changes the limits that are given, and keeps the others. Null removes one. It holds for runs in flight too. */
  set(
    namespace: string,
    limits: { maxCost?: number | null; per?: BudgetLimits["per"]; maxRuns?: number | null },
  ): Promise<NamespaceBudget>;
  get(namespace: string): Promise<NamespaceBudget | undefined>;
  /** In order of their namespaces. */
  list(): Promise<NamespaceBudget[]>;
  /** False if it had none. What it has spent still counts against a later one. */
  remove(namespace: string): Promise<boolean>;
}
