import type { ModelRequest, TokenUsage } from "@graph/runtime";
import { calcPrice } from "@pydantic/genai-prices";
import type { Random } from "../random.ts";

/** How a shop's models are set up, and so the ways in which the vendor may bill it. */
export interface Deal {
  provider: string;
  /** The entries `small` and `large`. Without a price of their own, they name models that have a list price. */
  models: Record<"small" | "large", { model: string; price?: Price; [key: string]: unknown }>;
  /** Absent for the default, which gives way to a limit. */
  maxTokens?: number;
  /** Agents send a document by its URL. */
  attaches?: true;
  context: number;
}

type Price = { input: number; output: number; cache_write: number };

export const PROVIDERS = ["vendor", "anthropic", "openai", "xai"];
/** Output is most of the bill, so that a bill can come close to its reservation. */
const SMALL = { input: 1, output: 100, cache_write: 1.5 };
const LARGE = { input: 2, output: 200, cache_write: 3 };
const SEARCH_FEE = 0.035;

function own(keys: object = {}, context = 100_000): Deal {
  const entry = (model: string, price: Price) => ({ model, price, context, ...keys });
  return {
    provider: "vendor",
    models: { small: entry("small", SMALL), large: entry("large", LARGE) },
    context,
  };
}

function listed(provider: string, model: string, context: number, options?: object): Deal {
  const entry = { model, ...(options && { options }) };
  return { provider, models: { small: entry, large: entry }, context, maxTokens: 1000 };
}

const DEALS: Deal[] = [
  { ...own(), maxTokens: 1000 },
  own(),
  { ...own({ options: { max_completion_tokens: 2000 } }), maxTokens: 1000 },
  { ...own({ options: { n: 2, extra_body: { thinking_budget: 500 } } }), maxTokens: 500 },
  own({ options: { n: 2 } }),
  { ...own({ options: { tools: [{ type: "web_search", max_uses: 3 }] } }), maxTokens: 1000 },
  { ...own(), maxTokens: 1000, attaches: true },
  { ...listed("anthropic", "claude-haiku-5-5", 1_000_000), attaches: true },
  listed("anthropic", "claude-fable-5", 1_000_000, { cache_control: { type: "ephemeral", ttl: "1h" } }),
  listed("openai", "gpt-6-astra", 922_000, { service_tier: "priority" }),
  listed("xai", "grok-build-0.1", 256_000),
];

export const dealOf = (draw: Random): Deal => draw.pick(DEALS);

/** What the vendor counts for a request: often the most that the request allows. */
export function usageFor(deal: Deal, request: ModelRequest, textLength: number, draw: Random): TokenUsage {
  const {
    n = 1,
    max_completion_tokens: raised,
    extra_body,
    service_tier,
    cache_control,
    tools,
  } = Object(request.options);
  const limit = raised ?? request.maxTokens;
  const reasoning =
    deal.provider === "xai" ? draw.pick([0, 50_000, 200_000]) : (extra_body?.thinking_budget ?? 0);
  const outputTokens = n * draw.pick([limit + reasoning, limit + reasoning, 10]);
  const hasDocument = request.messages.some((message) => "attachments" in message && message.attachments);
  const inputTokens = hasDocument || tools ? draw.pick([5000, deal.context]) : textLength;

  const mayWrite = deal.provider === "anthropic" ? request.cache || cache_control : deal.provider !== "xai";
  const cachedTokens = draw.pick([0, 0, Math.floor(inputTokens / 2)]);
  const cacheWriteTokens = mayWrite ? draw.pick([0, inputTokens - cachedTokens]) : 0;
  return {
    inputTokens,
    cachedTokens,
    cacheWriteTokens,
    longCacheWriteTokens: cache_control ? cacheWriteTokens : 0,
    outputTokens,
    ...(tools && { toolUses: draw.pick([0, tools[0].max_uses]) }),
    // A vendor that is short of capacity serves a call in the standard tier.
    ...(service_tier && draw() < 0.7 && { serviceTier: service_tier }),
  };
}

/** In USD, worked out without the runtime's own table. */
export function priceFor({ provider, models }: Deal, model: string, usage: TokenUsage): number {
  const { inputTokens, cachedTokens, cacheWriteTokens = 0, longCacheWriteTokens, outputTokens } = usage;
  const price = models[model]?.price;
  if (price) {
    const input = (inputTokens - cacheWriteTokens) * price.input + cacheWriteTokens * price.cache_write;
    return (input + outputTokens * price.output) / 1e6 + (usage.toolUses ?? 0) * SEARCH_FEE;
  }
  const counts = {
    input_tokens: inputTokens,
    cache_read_tokens: cachedTokens,
    cache_write_tokens: cacheWriteTokens,
    cache_write_1h_tokens: longCacheWriteTokens,
    output_tokens: outputTokens,
  };
  const standard = calcPrice(counts, model, { providerId: provider === "xai" ? "x-ai" : provider });
  // OpenAI's price for the priority tier of this model.
  return (standard?.total_price ?? Number.NaN) * (usage.serviceTier === "priority" ? 2 : 1);
}
