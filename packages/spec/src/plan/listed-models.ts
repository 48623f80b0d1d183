import { getOwn } from "../json/values.ts";
import { MODEL_TABLE } from "./model-table.ts";
import type { ModelFacts } from "./plan.ts";
import type { Rates, SizedRates, Tariff } from "./tariff.ts";

// The table is text, so that a process pays only for the lines that it reads. A line has the names of a model, and then:
//
//   c=context i=maxInput o=maxOutput t=thinking e=takesEffort p=preamble
//   $=RATES, or $=RATES>above>RATES if long prompts cost more, and the same as $flex= for another service tier
//   off=RATES peak=from-to,from-to weekend=off
//
// RATES is input/output/cachedInput/cacheWrite/longCacheWrite/audioInput.

interface ListedModel {
  facts: ModelFacts;
  tariff: Tariff;
}

export const SNAPSHOT_DATE = /-(\d{8}|\d{4}-\d\d-\d\d)$/;
const RATES = ["input", "output", "cachedInput", "cacheWrite", "longCacheWrite", "audioInput"] as const;
const SIZES = { c: "context", i: "maxInput", o: "maxOutput", p: "preamble" } as const;

const linesByProvider = new Map<string, Map<string, string | ListedModel>>();

function linesOf(provider: string): Map<string, string | ListedModel> | undefined {
  const table = getOwn(MODEL_TABLE, provider);
  if (table === undefined || linesByProvider.has(provider)) return linesByProvider.get(provider);
  const lines = new Map<string, string | ListedModel>();
  for (const line of table.split("\n"))
    for (const name of line.slice(0, line.indexOf(" ")).split(",")) lines.set(name, line);
  linesByProvider.set(provider, lines);
  return lines;
}

function readRates(text: string): Rates {
  const rates: Rates = { input: 0, output: 0 };
  const given = text.split("/");
  for (const [index, name] of RATES.entries()) if (given[index]) rates[name] = Number(given[index]);
  return rates;
}

function readSizedRates(text: string): SizedRates {
  const [short = "", above, long] = text.split(">");
  return { ...readRates(short), ...(long && { long: { ...readRates(long), above: Number(above) } }) };
}

function readLine(provider: string, line: string): ListedModel {
  const words: Record<string, string> = Object.fromEntries(line.split(" ").map((word) => word.split("=")));
  const facts: ModelFacts = {};
  for (const [key, fact] of Object.entries(SIZES)) if (words[key]) facts[fact] = Number(words[key]);
  if (words.t) facts.thinking = words.t as ModelFacts["thinking"];
  if (provider === "anthropic") facts.takesEffort = "e" in words;

  const tariff: Tariff = readSizedRates(words.$ as string);
  for (const [key, text] of Object.entries(words))
    if (/^\$./.test(key)) tariff.tiers = { ...tariff.tiers, [key.slice(1)]: readSizedRates(text) };
  if (words.off && words.peak) {
    const peak = words.peak.split(",").map((span) => span.split("-").map(Number) as [number, number]);
    tariff.offPeak = { ...readRates(words.off), peak, allWeekend: "weekend" in words };
  }
  return { facts, tariff };
}

/** Limits rest on what this gives, so a name must match exactly, but for a snapshot's date. */
export function listedModel(provider: string, model: string): ListedModel | undefined {
  const lines = linesOf(provider);
  const name = lines?.has(model) ? model : model.replace(SNAPSHOT_DATE, "");
  const line = lines?.get(name);
  if (typeof line !== "string") return line;
  const listed = readLine(provider, line);
  lines?.set(name, listed);
  return listed;
}

/** A Claude or GPT model under any name that a gateway gives it, such as `anthropic/claude-sonnet-5.5`. */
export function makersModel(model: string): ListedModel | undefined {
  const name = model.slice(model.lastIndexOf("/") + 1);
  const claude = /^(?:[a-z.-]+\.)?(claude-[\w.-]+?)(?:-v\d+(?::\d+)?|@\w+)?$/.exec(name)?.[1];
  if (claude) return listedModel("anthropic", claude.replaceAll(".", "-"));
  // Not gpt-oss, whose context is up to whoever serves it.
  return /^(gpt-|o)\d/.test(name) ? listedModel("openai", name) : undefined;
}

/** Each `provider/model` that has a list price. */
export const pricedModels = (): string[] =>
  Object.keys(MODEL_TABLE).flatMap((provider) =>
    [...(linesOf(provider)?.keys() ?? [])].map((model) => `${provider}/${model}`),
  );
