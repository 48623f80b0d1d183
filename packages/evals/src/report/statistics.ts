import { betaQuantile } from "./beta.ts";

// Each function takes one value for each row. A row's repeats are not independent, so they are averaged first.

/** A mean with its 95% interval. */
export interface Estimate {
  mean: number;
  low: number;
  high: number;
}

export interface Difference extends Estimate {
  /** The chance of a difference this large, either way, between two variants that are alike. */
  p: number;
  /** It is more than noise. The interval holds 0 exactly when it is not. */
  significant: boolean;
  /** Numbers of rows. */
  better: number;
  worse: number;
}

const LEVEL = 0.05;
/** Sums of the same scores in another order differ by less. */
export const ROUNDING = 1e-9;
const MOST_COUNTED_EXACTLY = 200;
const SIZES = 64;

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const average = (values: readonly number[]): number =>
  values.length > 0 ? sum(values) / values.length : 0;

/**
 * For values from 0 to 1. Half a row is added at each end, since a sample may lack the rare failure. For scores of
 * 0 or 1 that is Jeffreys' interval, with the exact bound where all rows are right or all are wrong.
 */
export function meanInterval(values: readonly number[]): Estimate {
  const [count, mean] = [values.length, average(values)];
  if (count === 0) return { mean, low: 0, high: 1 };
  const exact = (LEVEL / 2) ** (1 / count);
  if (mean === 1) return { mean, low: exact, high: 1 };
  if (mean === 0) return { mean, low: 0, high: 1 - exact };
  const centre = (sum(values) + 0.5) / (count + 1);
  const squares = sum(values.map((value) => (value - centre) ** 2)) + (centre ** 2 + (1 - centre) ** 2) / 2;
  const variance = squares / (count + 1) / (count + 2);
  return {
    mean,
    low: Math.min(mean, betaQuantile(centre, variance, LEVEL / 2)),
    high: Math.max(mean, betaQuantile(centre, variance, 1 - LEVEL / 2)),
  };
}

/** `other` minus `baseline`, which have the same rows in the same order. */
export function pairedDifference(baseline: readonly number[], other: readonly number[]): Difference {
  const differences = other.map((value, at) => value - (baseline[at] as number));
  const changed = differences.filter((difference) => Math.abs(difference) > ROUNDING);
  const largest = changed.reduce((most, difference) => Math.max(most, Math.abs(difference)), 0) || 1;
  const scaled = meanInterval(differences.map((difference) => (difference / largest + 1) / 2));
  const [low, high] = [(2 * scaled.low - 1) * largest, (2 * scaled.high - 1) * largest];
  const p = signFlipTest(changed.map((difference) => difference / largest));
  const significant = p < LEVEL && (low > 0 || high < 0);
  const better = changed.filter((difference) => difference > 0).length;
  return {
    mean: changed.length > 0 ? average(differences) : 0,
    low: significant ? low : Math.min(low, 0),
    high: significant ? high : Math.max(high, 0),
    p,
    significant,
    better,
    worse: changed.length - better,
  };
}

/**
 * Between variants that are alike, each difference is as likely to have the other sign. This counts the ways to
 * give signs whose sum is as far from 0. Sizes are rounded to whole steps, which leaves the test exact.
 */
function signFlipTest(differences: readonly number[]): number {
  const steps = differences.map((each) => Math.sign(each) * Math.max(1, Math.round(Math.abs(each) * SIZES)));
  const sizes = steps.map(Math.abs);
  const [total, observed] = [sum(sizes), Math.abs(sum(steps))];
  if (sizes.length > MOST_COUNTED_EXACTLY) {
    const smallest = sizes.reduce((least, size) => Math.min(least, size));
    return normalTails(Math.max(0, observed - smallest) / Math.sqrt(sum(sizes.map((size) => size ** 2))));
  }
  // By the sum of the sizes that get a plus, its chance.
  const chances = new Float64Array(total + 1);
  chances[0] = 1;
  for (const size of sizes)
    for (let at = total; at >= 0; at--)
      chances[at] = ((chances[at] as number) + (at >= size ? (chances[at - size] as number) : 0)) / 2;
  const far = chances.reduce(
    (all, chance, at) => all + (Math.abs(2 * at - total) >= observed ? chance : 0),
    0,
  );
  return Math.min(1, far);
}

/** The chance that a standard normal value is further than `z` from 0. */
function normalTails(z: number): number {
  if (z > 8) return 0;
  let series = 0;
  for (let term = z, odd = 3; term > 1e-17; term *= z ** 2 / odd, odd += 2) series += term;
  return Math.max(0, 1 - series * Math.exp(-(z ** 2) / 2) * Math.sqrt(2 / Math.PI));
}
