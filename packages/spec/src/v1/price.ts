import * as v from "valibot";
import type { ModelEntry } from "../plan/plan.ts";
import { amount } from "./keys.ts";
import type { Place } from "./place.ts";

export const priceShape = v.partial(
  v.object({
    input: amount,
    cached_input: amount,
    cache_write: amount,
    output: amount,
    per_second: amount,
    per_character: amount,
    per_image: amount,
  }),
);

export function lowerPrice(
  written: v.InferOutput<typeof priceShape>,
  place: Place,
): Pick<ModelEntry, "price" | "unitPrice"> {
  const { input, output, cached_input: cachedInput, cache_write: cacheWrite } = written;
  const { per_second: second, per_character: character, per_image: image } = written;
  const unitPrice = (second ?? character ?? image) === undefined ? undefined : { second, character, image };
  if (input !== undefined && output !== undefined)
    return { price: { input, cachedInput, cacheWrite, output }, unitPrice };
  const hasTokens = (input ?? output ?? cachedInput ?? cacheWrite) !== undefined;
  if ((hasTokens || !unitPrice) && !place.damaged) {
    const message = hasTokens
      ? `A price for tokens needs "${input === undefined ? "input" : "output"}" too.`
      : 'A price needs "input" and "output", or one of "per_second", "per_character" and "per_image".';
    place.error("missing-key", message, { key: true });
  }
  // The graph has an error, and needs no second one about a model without a price.
  return hasTokens || !unitPrice ? { price: { input: 0, output: 0 } } : { unitPrice };
}
