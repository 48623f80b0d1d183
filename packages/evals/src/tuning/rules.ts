import type { Difference } from "../report/statistics.ts";

// What counts as better, as good and cheaper. The guide states these rules.

const MOST_SEEN_LOSS = 0.02;
const MOST_POSSIBLE_LOSS = 0.1;
const LEAST_SAVING = 0.05;
/** Three rows better and none worse. */
const WEAK_EVIDENCE = 0.25;

export const isGain = ({ significant, mean }: Difference): boolean => significant && mean > 0;
export const isLoss = ({ significant, mean }: Difference): boolean => significant && mean < 0;

/** The search asks for less than the final measurement does, which has the last word. */
export const isPromising = ({ mean, p }: Difference): boolean => mean > 0 && p <= WEAK_EVIDENCE;

/** A few rows that show no loss are not enough: there must be so many that they rule a large one out. */
export const keepsScore = (difference: Difference): boolean =>
  !isLoss(difference) && difference.mean >= -MOST_SEEN_LOSS && difference.low >= -MOST_POSSIBLE_LOSS;

/** An unknown cost is neither more nor less than any other. */
export const isCheaper = (cost: number | null, than: number | null): boolean =>
  cost !== null && than !== null && cost < than * (1 - LEAST_SAVING);
