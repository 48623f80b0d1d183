import { getOwn } from "@graph/spec/json";
import { isStandardTier, type Rates, ratesAtSize, roundAmount, type Terms } from "@graph/spec/plan";
import type { Billed } from "../events.ts";
import type { TokenUsage } from "../extensions/provider.ts";
import type { Target } from "./target.ts";

type Priced = Pick<Target, "terms" | "media">;
type OffPeak = NonNullable<NonNullable<Terms["tariff"]>["offPeak"]>;

/** What the bill depends on, besides the usage. */
interface Circumstances {
  began: number;
  ended: number;
  hasAudio: boolean;
}

const HOUR_MS = 3_600_000;
/** Prices change on the half hour. */
const STEP_MS = HOUR_MS / 2;

function costAt(rates: Rates, usage: TokenUsage, plainInput: number = rates.input): number {
  const { inputTokens, cachedTokens = 0, cacheWriteTokens = 0, longCacheWriteTokens = 0 } = usage;
  const { input, cachedInput = input, cacheWrite = input, longCacheWrite = cacheWrite } = rates;
  const inputCost =
    (inputTokens - cachedTokens - cacheWriteTokens) * plainInput +
    cachedTokens * cachedInput +
    (cacheWriteTokens - longCacheWriteTokens) * cacheWrite +
    longCacheWriteTokens * longCacheWrite;
  return roundAmount((inputCost + usage.outputTokens * rates.output) / 1e6);
}

function isPeak({ peak, allWeekend }: OffPeak, at: number): boolean {
  const hour = (at / HOUR_MS) % 24;
  const isWeekend = new Date(at).getUTCDay() % 6 === 0;
  return !(allWeekend && isWeekend) && peak.some(([from, to]) => hour >= from && hour < to);
}

/** OpenAI has two names for one tier. */
const tierName = (tier: string | undefined): string | undefined => (tier === "fast" ? "priority" : tier);

/** The rates that the vendor may have applied. None if they are not known. */
function possibleRates(
  { tariff, tier: asked, namesTier, isPriorityPrepaid }: Terms,
  usage: TokenUsage,
  when: Circumstances,
): Rates[] {
  if (!tariff) return [];
  const { serviceTier: served = "default", inputTokens } = usage;
  if (!isStandardTier(served) && !(isPriorityPrepaid && served === "priority")) {
    const isFree = tariff.input + tariff.output === 0;
    const isGiven = tariff.isOwn && (isFree || tierName(served) === tierName(asked));
    const rates = getOwn(tariff.tiers, served) ?? (isGiven ? tariff : undefined);
    return rates ? [ratesAtSize(rates, inputTokens)] : [];
  }
  const standard = ratesAtSize(tariff, inputTokens);
  const { offPeak } = tariff;
  if (!offPeak) {
    // A vendor that names no tier may have served the one that was asked for, or the standard one.
    const wanted = !namesTier && asked ? getOwn(tariff.tiers, asked) : undefined;
    return wanted ? [standard, ratesAtSize(wanted, inputTokens)] : [standard];
  }
  const found = new Set<Rates>();
  for (let at = when.began; at < when.ended + STEP_MS && found.size < 2; at += STEP_MS)
    found.add(isPeak(offPeak, Math.min(at, when.ended)) ? standard : offPeak);
  return [...found];
}

/** The most that the vendor's own tools can have cost. */
function mostFees({ options, toolFee, countsToolUses }: Terms, { toolUses }: TokenUsage): number {
  return toolFee * (toolUses ?? (countsToolUses ? 0 : options.toolUses));
}

/** For a call whose output was not counted. It has no `usage`, so it keeps its reservation. */
export function billForInput(target: Priced, usage: TokenUsage, when: Circumstances): Billed {
  const { cost } = billFor(target, usage, when);
  return { inputTokens: usage.inputTokens, cost: cost ?? billFor(target, undefined, when).cost };
}

/** Where the usage leaves the rate open, `cost` is the least that the call can have cost, and `doubt` the rest. */
export function billFor(
  { terms, media }: Priced,
  usage: TokenUsage | undefined,
  when: Circumstances,
): Billed {
  if (!usage) return { cost: terms.tariff ? 0 : null };
  if (media) return { usage, cost: media.costOf(usage.media ?? {}) };
  const costs = possibleRates(terms, usage, when).flatMap((rates) => [
    costAt(rates, usage),
    ...(when.hasAudio ? [costAt(rates, usage, rates.audioInput)] : []),
  ]);
  const isStated = terms.isRouted && usage.cost !== undefined;
  if (isStated) {
    // A graph's own price stands, as far as the bill allows.
    const own = terms.tariff?.isOwn ? costs.filter((cost) => cost < (usage.cost as number)) : [];
    costs.splice(0, costs.length, ...own, roundAmount(usage.cost as number));
  }
  if (costs.length === 0) return { usage, cost: null };
  const [cost, most] = [Math.min(...costs), Math.max(...costs) + (isStated ? 0 : mostFees(terms, usage))];
  return most > cost ? { usage, cost, doubt: roundAmount(most - cost) } : { usage, cost };
}
