import { getOwn, mapValues } from "../json/values.ts";
import { SNAPSHOT_DATE } from "./listed-models.ts";
import { MEDIA_TABLE } from "./media-table.ts";
import { splitModel } from "./models.ts";
import type { MediaWork } from "./node-features.ts";
import type { GraphPlan, ModelEntry } from "./plan.ts";
import { roundAmount } from "./tokens.ts";

// What a call that transcribes or generates costs. Validation and a run both go by this.

/** What such a call can be billed by. `inputTokens` include `audioTokens`. */
export type MediaAmounts = Partial<
  Record<"seconds" | "characters" | "images" | "inputTokens" | "audioTokens" | "outputTokens", number>
>;

export interface MediaTerms {
  /** USD for one of each. Undefined if the model has no price for this work. */
  rates: MediaAmounts | undefined;
  /** The most of each that is known before the input is. Infinity if nothing bounds it. */
  most: MediaAmounts;
  /** Why no input would bound the cost, and what to do, as words that follow the model's name. */
  open?: string;
}

/** It is always asked for, so that no vendor's default can raise the bill. */
const VIDEO_SECONDS = 4;
const SMALL_VIDEOS: readonly unknown[] = [undefined, "720x1280", "1280x720"];
const LARGE_VIDEOS: readonly unknown[] = ["1024x1792", "1792x1024"];

const TOKENS = ["inputTokens", "audioTokens", "outputTokens"] as const;
const UNITS: Record<MediaWork["kind"], (keyof MediaAmounts)[]> = {
  transcript: ["seconds"],
  speech: ["characters", "seconds"],
  image: ["images"],
  video: ["seconds"],
};

const PRICE_KEYS = {
  transcript: "per_second",
  speech: "per_character",
  image: "per_image",
  video: "per_second",
};

export const priceAdvice = (kind: MediaWork["kind"]): string =>
  `Give it a "price" under "models": { ${PRICE_KEYS[kind]} } in USD.`;

/** By the kind of work, the models that have a list price. A name for a model's large videos is no model. */
export const pricedMediaModels = (): Record<string, string[]> =>
  mapValues(MEDIA_TABLE, (models) => Object.keys(models).filter((name) => !name.endsWith("-high-res")));

function ownRates({ price, unitPrice }: ModelEntry): MediaAmounts {
  return {
    seconds: unitPrice?.second,
    characters: unitPrice?.character,
    images: unitPrice?.image,
    ...(price && { inputTokens: price.input / 1e6, outputTokens: price.output / 1e6 }),
  };
}

/** The list is for the vendor's own API. */
function listRates(entry: ModelEntry, { kind, size }: MediaWork): MediaAmounts | undefined {
  if (entry.baseUrl !== undefined || entry.source) return undefined;
  const [provider, model] = splitModel(entry);
  const shown = size ?? entry.options?.size;
  const isLarge = kind === "video" && !SMALL_VIDEOS.includes(shown);
  if (isLarge && !LARGE_VIDEOS.includes(shown)) return undefined;
  const listed = (name: string): MediaAmounts | undefined =>
    getOwn(MEDIA_TABLE[kind], `${provider}/${name}${isLarge ? "-high-res" : ""}`);
  return listed(model) ?? listed(model.replace(SNAPSHOT_DATE, ""));
}

function ratesOf(entry: ModelEntry, models: GraphPlan["models"], work: MediaWork): MediaAmounts | undefined {
  const identity = (other: ModelEntry): string =>
    JSON.stringify([splitModel(other), other.baseUrl, other.options]);
  const priced = [entry, ...Object.values(models)].find(
    (other) => (other.price ?? other.unitPrice) && identity(other) === identity(entry),
  );
  const rates = priced ? ownRates(priced) : listRates(entry, work);
  const applying = [...UNITS[work.kind], ...TOKENS].filter((unit) => rates?.[unit] !== undefined);
  return applying.length > 0 ? Object.fromEntries(applying.map((unit) => [unit, rates?.[unit]])) : undefined;
}

export function mediaTermsOf(entry: ModelEntry, models: GraphPlan["models"], work: MediaWork): MediaTerms {
  const rates = ratesOf(entry, models, work);
  // No request can limit the tokens of a picture or a recording, so only the entry's word bounds them.
  const tokens = entry.context ?? Infinity;
  const rateOf = (unit: keyof MediaAmounts): number => rates?.[unit] ?? 0;
  const dearest = TOKENS.reduce((a, b) => (rateOf(b) > rateOf(a) ? b : a));
  const most: MediaAmounts = { [dearest]: tokens, ...(dearest === "audioTokens" && { inputTokens: tokens }) };
  for (const unit of UNITS[work.kind]) most[unit] = Infinity;
  if (work.kind === "image") most.images = 1;
  if (work.kind === "video") {
    const inOptions = Number(entry.options?.seconds);
    most.seconds = work.seconds ?? (inOptions > 0 ? inOptions : VIDEO_SECONDS);
  }
  if (rateOf(dearest) > 0 && tokens === Infinity) {
    const open = `which is billed by tokens that no request can limit. Under "models", give it a "context", the most tokens that one call takes, or a "price" of { ${PRICE_KEYS[work.kind]} } in USD.`;
    return { rates, most, open };
  }
  if (work.kind === "speech" && rateOf("seconds") > 0)
    return {
      rates,
      most,
      open: `which is billed by the seconds that it will speak. ${priceAdvice("speech")}`,
    };
  return { rates, most };
}

/** USD. What is free is so in any amount, and an amount that is left out counts as none. */
export function costOfMedia(rates: MediaAmounts, amounts: MediaAmounts): number {
  const { inputTokens: input = 0, audioTokens: audio = input } = rates;
  // Audio is among the input, and has been counted at that rate.
  const each = Object.entries({ ...rates, audioTokens: audio - input }) as [keyof MediaAmounts, number][];
  const cost = each.reduce((sum, [unit, rate]) => sum + (rate && rate * (amounts[unit] ?? 0)), 0);
  return Number.isFinite(cost) ? roundAmount(cost) : Infinity;
}
