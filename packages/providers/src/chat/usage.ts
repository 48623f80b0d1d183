import type { TokenUsage } from "@graph/runtime";
import { isStandardTier } from "@graph/spec/plan";

type Count = number | null;

/** Every vendor's spelling of what a call used. */
export interface ChatUsage {
  prompt_tokens?: Count;
  completion_tokens?: Count;
  total_tokens?: Count;
  prompt_tokens_details?: { cached_tokens?: Count; cache_write_tokens?: Count } | null;
  completion_tokens_details?: { reasoning_tokens?: Count } | null;
  reasoning_tokens?: Count;
  /** DeepSeek. */
  prompt_cache_hit_tokens?: Count;
  /** Mistral. */
  num_cached_tokens?: Count;
  service_tier?: string | null;
  /** OpenRouter. With the customer's own key, `cost` is only its fee. */
  cost?: Count;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: Count } | null;
  /** Gateways to Anthropic. */
  cache_read_input_tokens?: Count;
  cache_creation_input_tokens?: Count;
}

/** The usage as it is billed. Undefined if the server left out too much to tell. */
export function billedUsage(usage: ChatUsage, tier: string | null | undefined): TokenUsage | undefined {
  const {
    prompt_tokens: prompt,
    completion_tokens: completion,
    total_tokens: total,
    prompt_tokens_details: details,
  } = usage;
  if (typeof prompt !== "number" || typeof (completion ?? total) !== "number") return undefined;
  const cached =
    details?.cached_tokens ||
    usage.prompt_cache_hit_tokens ||
    usage.num_cached_tokens ||
    usage.cache_read_input_tokens ||
    0;
  const written = details?.cache_write_tokens || usage.cache_creation_input_tokens || 0;
  const visible = completion ?? 0;
  const reasoning = usage.completion_tokens_details?.reasoning_tokens ?? usage.reasoning_tokens ?? 0;
  // A part that is larger than its whole was counted beside it.
  const inputTokens = cached + written > prompt ? prompt + cached + written : prompt;
  const stated = reasoning > visible ? visible + reasoning : visible;
  // Gemini and xAI leave reasoning out of `completion_tokens`, and the total shows it.
  const outputTokens = Math.max(stated, (total ?? 0) - inputTokens);
  const serviceTier = tier ?? usage.service_tier;
  const upstream = usage.is_byok ? usage.cost_details?.upstream_inference_cost : 0;
  return {
    inputTokens,
    ...(cached > 0 && { cachedTokens: cached }),
    ...(written > 0 && { cacheWriteTokens: written }),
    outputTokens,
    ...(typeof usage.cost === "number" && typeof upstream === "number" && { cost: usage.cost + upstream }),
    ...(serviceTier && serviceTier !== "auto" && !isStandardTier(serviceTier) && { serviceTier }),
  };
}
