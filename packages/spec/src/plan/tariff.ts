import type { Price } from "./plan.ts";

/** USD per million tokens. A rate that is absent is that of `input`. */
export interface Rates extends Price {
  /** Of input that is kept in the cache for an hour. */
  longCacheWrite?: number;
  audioInput?: number;
}

export interface SizedRates extends Rates {
  /** For every token of a call whose input has more than `above`. */
  long?: Rates & { above: number };
}

/** All that a model's price depends on. Its own rates are for a short prompt, at peak hours, in the standard tier. */
export interface Tariff extends SizedRates {
  /** The graph gave it. */
  isOwn?: true;
  /** By the vendor's name for the service tier. */
  tiers?: Record<string, SizedRates>;
  /** Outside the `peak` hours, which are in UTC. */
  offPeak?: Rates & { peak: [from: number, to: number][]; allWeekend: boolean };
}

export const ratesAtSize = (rates: SizedRates, inputTokens: number): Rates =>
  rates.long && inputTokens > rates.long.above ? rates.long : rates;
