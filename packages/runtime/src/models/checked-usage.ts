import type { TokenUsage } from "../extensions/provider.ts";

const LONGEST_TIER_NAME = 40;

/**
 * Counts that cannot be true would let a call pass for free, or poison every limit, so they are as good as none.
 * Servers and gateways that do not count send zeros.
 */
export function checkedUsage(usage: TokenUsage | undefined): TokenUsage | undefined {
  if (!usage) return undefined;
  const { inputTokens, outputTokens, serviceTier, cost = -1, toolUses = -1 } = usage;
  const { cachedTokens = 0, cacheWriteTokens = 0, longCacheWriteTokens = 0 } = usage;
  const counts = [inputTokens, outputTokens, cachedTokens, cacheWriteTokens, longCacheWriteTokens];
  if (!counts.every((count) => Number.isFinite(count) && count >= 0)) return undefined;
  if (inputTokens === 0) return undefined;
  if (cachedTokens + cacheWriteTokens > inputTokens || longCacheWriteTokens > cacheWriteTokens)
    return undefined;
  return {
    inputTokens,
    ...(cachedTokens > 0 && { cachedTokens }),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
    ...(longCacheWriteTokens > 0 && { longCacheWriteTokens }),
    outputTokens,
    ...(Number.isFinite(toolUses) && toolUses >= 0 && { toolUses }),
    ...(Number.isFinite(cost) && cost >= 0 && { cost }),
    ...(typeof serviceTier === "string" &&
      serviceTier !== "" && { serviceTier: serviceTier.slice(0, LONGEST_TIER_NAME) }),
  };
}
