import { getOwn, isObject, type JsonObject } from "../json/values.ts";
import { listedModel, makersModel } from "./listed-models.ts";
import { splitModel } from "./models.ts";
import type { GraphPlan, ModelEntry, Price } from "./plan.ts";
import type { Tariff } from "./tariff.ts";

/** Request options that choose another model, route or tariff, or bill for more than text tokens. */
const REPRICING_OPTIONS = [
  "model",
  "models",
  "provider",
  "route",
  "speed",
  "inference_geo",
  "tools",
  "plugins",
  "web_search_options",
  "search_parameters",
  "container",
  "audio",
  "modalities",
  "prediction",
];
/** What vendors call the tier that has their list price. */
const STANDARD_TIERS = ["default", "standard", "standard_only", "on_demand"];
const AZURE_ADDRESS = /^https:\/\/[^/]+\.(openai|cognitiveservices|services\.ai)\.azure\.com(\/|$)/;
/** Anthropic's and OpenAI's prices for writing to a cache, as multiples of the price of input. */
const [WRITE_FACTOR, LONG_WRITE_FACTOR] = [1.25, 2];

export const isStandardTier = (tier: string): boolean => STANDARD_TIERS.includes(tier);

/** Undefined if it is not known. A price given under any alias holds for the same model under its own name. */
export function priceOf(entry: ModelEntry, models: GraphPlan["models"]): Tariff | undefined {
  const identity = (other: ModelEntry): string => `${splitModel(other).join("/")} ${other.baseUrl}`;
  const isSame = (other: ModelEntry): boolean =>
    identity(other) === identity(entry) && repricing(other.options) === repricing(entry.options);
  const given = entry.price ?? Object.values(models).find((other) => other.price && isSame(other))?.price;
  return given ? { ...givenTariff(given, entry), isOwn: true } : listTariff(entry);
}

/** Two entries that differ in this are not billed alike. */
const repricing = (options: JsonObject = {}): string =>
  JSON.stringify([...REPRICING_OPTIONS, "service_tier"].map((key) => options[key]));

function givenTariff(price: Price, entry: ModelEntry): Tariff {
  const [provider, model] = splitModel(entry);
  const listed = listedModel(provider, model) ?? makersModel(model);
  const billsWrites = provider === "anthropic" || listed?.tariff.cacheWrite !== undefined;
  const cacheWrite = price.cacheWrite ?? (billsWrites ? price.input * WRITE_FACTOR : undefined);
  if (cacheWrite === undefined) return price;
  return { ...price, cacheWrite, longCacheWrite: Math.max(cacheWrite, price.input * LONG_WRITE_FACTOR) };
}

/** The list is for the vendor's own API. Azure's has an address for each customer. */
function listTariff(entry: ModelEntry): Tariff | undefined {
  const [provider, model] = splitModel(entry);
  const { baseUrl, options = {} } = entry;
  if (baseUrl !== undefined && !(provider === "azure" && AZURE_ADDRESS.test(baseUrl))) return undefined;
  const tariff = listedModel(provider, model)?.tariff;
  // Anthropic's `auto` is its default, and chooses between tiers that cost the same.
  const isDefaultTier = provider === "anthropic" && options.service_tier === "auto";
  const asked = isDefaultTier ? { ...options, service_tier: "default" } : options;
  return tariff && hasRatesFor(tariff, asked) ? tariff : undefined;
}

function hasRatesFor({ tiers }: Tariff, options: JsonObject): boolean {
  const { service_tier: tier = "default", prompt_cache_options: cache, reasoning } = options;
  if (REPRICING_OPTIONS.some((key) => key in options)) return false;
  // OpenAI has other rates for a cache that lasts longer, and for the `pro` mode of reasoning.
  if (isObject(cache) && (cache.ttl ?? "30m") !== "30m") return false;
  if (isObject(reasoning) && (reasoning.mode ?? "standard") !== "standard") return false;
  return typeof tier === "string" && (isStandardTier(tier) || getOwn(tiers, tier) !== undefined);
}
