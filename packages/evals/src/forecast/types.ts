/** Of fewer than 20 runs, `p95` is the highest. */
export interface Spread<Amount = number> {
  median: Amount;
  p95: Amount;
}

export interface Figures {
  /** USD. Null if a model without a price answered. */
  cost: Spread<number | null>;
  modelCalls: Spread;
  /** Without waits for people and signals. */
  timeMs: Spread;
}

/** What a graph's runs have taken. */
export interface Typical extends Figures {
  runs: number;
  /** How many of `runs` are rows of evaluations. */
  evaluated: number;
  /** There are too few runs for a 95th percentile. */
  few: boolean;
  /** False if the file as it is has no run, and these are of its earlier versions. */
  current: boolean;
  /** The `model` that the runs were given in place of the graph's own. */
  model?: string;
  /** By top-level node, with all its visits, items and children. A run that did not reach it counts as 0. */
  byNode: Record<string, Figures>;
  /** Null for earlier versions, and where a model has no price or nothing was spent. */
  suggestedMaxCost: number | null;
  /** Among the runs that were looked at. */
  leftOut: LeftOut;
}

export type LeftOut = Record<"failed" | "cancelled" | "otherModel" | "earlierVersion", number>;

export interface Amounts {
  cost: number | null;
  modelCalls: number;
  timeMs: number;
}

/** What one run took. */
export interface Sample extends Amounts {
  byNode: ReadonlyMap<string, Amounts>;
  /** A `max_cost` under which its calls could be made in any order, with none cut short. */
  needs: number;
}

/** A run that ended well, and may count. */
export interface Candidate {
  at: number;
  isCurrent: boolean;
  isEvaluated: boolean;
  /** Undefined if it has been removed meanwhile, or turns out not to be real. */
  open(): Promise<Opened | undefined>;
}

export interface Opened {
  /** The `model` that it was given. */
  model: string | undefined;
  /** Runs with the same key had the same replies, from a cache. */
  key: string;
  /** How many its journal has. */
  events: number;
  read(): Promise<Sample | undefined>;
}
