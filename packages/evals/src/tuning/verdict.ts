import { type Difference, type Estimate, meanInterval } from "../report/statistics.ts";
import type { Evaluation, Row } from "../types.ts";
import { isCheaper, isGain, isLoss, keepsScore } from "./rules.ts";
import type { Candidate } from "./search/candidate.ts";

export interface Comparison {
  before: Estimate;
  after: Estimate;
  /** After minus before, row by row. */
  gain: Difference;
}

/** The final measurement, on the rows that were kept aside. Its own figures are of all scores together. */
export interface Measurement extends Comparison {
  rows: number;
  scores: Record<string, Comparison>;
  /** Runs that failed, and so scored 0. */
  failed: { before: number; after: number };
  /** The mean USD of a run. Null if a model has no price. */
  cost: { before: number | null; after: number | null };
}

export interface Verdict {
  /** `gain`: it scores better. `saving`: it keeps the score and costs less. */
  outcome: "gain" | "saving" | "none";
  /** Why, in a sentence. */
  reason: string;
}

export function measurementOf(
  { scores }: Evaluation,
  before: Candidate,
  after: Candidate,
  rows: readonly Row[],
): Measurement {
  const compare = (name?: string): Comparison => ({
    before: meanInterval(before.scores(rows, name)),
    after: meanInterval(after.scores(rows, name)),
    gain: after.against(before, rows, name),
  });
  const failures = (candidate: Candidate): number =>
    candidate.runsOf(rows).filter(({ error }) => error).length;
  return {
    rows: rows.length,
    ...compare(),
    scores: Object.fromEntries(scores.map(({ name }) => [name, compare(name)])),
    failed: { before: failures(before), after: failures(after) },
    cost: { before: before.cost(rows), after: after.cost(rows) },
  };
}

export function verdictOf(
  { require }: Evaluation,
  { gain, scores, cost }: Measurement,
  tuned: Candidate,
): Verdict {
  const none = (reason: string): Verdict => ({ outcome: "none", reason });
  for (const [name, { before, after, gain: own }] of Object.entries(scores)) {
    if (isLoss(own)) return none(`The best candidate is worse on "${name}".`);
    const least = Object.hasOwn(require, name) ? (require[name] as number) : 0;
    if (before.mean >= least && after.mean < least)
      return none(`The best candidate misses what is required of "${name}", which the graph now meets.`);
  }
  if (isGain(gain)) return { outcome: "gain", reason: "The tuned graph scores better, by more than noise." };
  // A shorter text or a lucky run may also cost less, and that is not worth a change.
  const isSaving = tuned.changes.some(({ key }) => key === "model") && isCheaper(cost.after, cost.before);
  if (!isSaving)
    return none(
      gain.mean > 0
        ? `The best candidate won on ${gain.better} of the rows kept aside and lost on ${gain.worse}, which may be noise. More rows would tell.`
        : "The best candidate is no better on the rows kept aside.",
    );
  return keepsScore(gain)
    ? { outcome: "saving", reason: "The tuned graph keeps the score, and costs less." }
    : none("The best candidate costs less, but these rows do not rule out a loss. More rows may.");
}
