import { getOwn, type JsonObject } from "../json/values.ts";
import type { Price } from "./plan.ts";
import { PRICE_TABLE } from "./price-table.ts";

/** Each `provider/model` that has a list price. */
export const pricedModels = (): string[] =>
  Object.entries(PRICE_TABLE).flatMap(([provider, table]) =>
    Object.keys(table).map((model) => `${provider}/${model}`),
  );

const SNAPSHOT_DATE = /-(\d{8}|\d{4}-\d\d-\d\d)$/;
/** Request options that choose another model or tariff, or bill for more than tokens. */
const REPRICING_OPTIONS = ["model", "service_tier", "speed", "inference_geo", "tools", "web_search_options"];

/**
 * The most that the vendor's own API charges for a model, or undefined if that is not known.
 * Limits rest on it, so a name must match exactly, but for a snapshot's date. Pass the model's `options` if it has any.
 */
export function listPrice(provider: string, model: string, options: JsonObject = {}): Price | undefined {
  const table = getOwn(PRICE_TABLE, provider) ?? {};
  const rates = getOwn(table, model) ?? getOwn(table, model.replace(SNAPSHOT_DATE, ""));
  if (!rates || REPRICING_OPTIONS.some((key) => key in options)) return undefined;
  const [input, cachedInput, output, cacheWrite = input] = rates;
  return { input: "cache_control" in options ? cacheWrite : input, cachedInput, output };
}
