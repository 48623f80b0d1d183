import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProvider } from "@pydantic/genai-prices";
import { npm } from "../lib/commands.js";
import { readJson } from "../lib/workspaces.js";

// Each source becomes, for one provider, a map from a model's name to `{ tariff, ...facts }`. A tariff is as in
// packages/spec/src/plan/tariff.ts.

const today = new Date().toISOString().slice(0, 10);
const RATES = ["input", "output", "cachedInput", "cacheWrite", "longCacheWrite", "audioInput"];
const ratesBy = (rateOf) => Object.fromEntries(RATES.map((name, index) => [name, rateOf(index)]));
const isPriced = (tariff) => tariff.input !== undefined && tariff.output !== undefined;
const hours = (time) => Number(time.slice(0, 2)) + Number(time.slice(3, 5)) / 60;

function genaiTariff(prices) {
  const keys = ["input", "output", "cache_read", "cache_write", "cache_write_1h", "input_audio"];
  const listed = keys.map((key) => prices[`${key}_mtok`]);
  if (listed.some((price) => price?.tiers?.length > 1)) return {};
  const above = listed.find((price) => price?.tiers)?.tiers[0].start;
  const base = ratesBy((index) => listed[index]?.base ?? listed[index]);
  const long = ratesBy((index) => listed[index]?.tiers?.[0].price ?? listed[index]);
  return above === undefined ? base : { ...base, long: { ...long, above } };
}

/** A rise that has been announced counts from today, since the table outlives the date. */
function genaiModel({ prices, price_variants: variants = [], context_window: context }) {
  const lists = Array.isArray(prices) ? prices : [{ prices }];
  const hourly = lists.filter(({ constraint }) => constraint?.start_time);
  const dated = lists.filter((list) => !hourly.includes(list));
  const current = dated.findLastIndex(({ constraint }) => !constraint || constraint.start_date <= today);
  let [tariff] = dated
    .slice(Math.max(current, 0))
    .map((list) => genaiTariff(list.prices))
    .sort((a, b) => b.output - a.output);
  if (hourly.length > 0) {
    const peak = hourly.map(({ constraint }) => [hours(constraint.start_time), hours(constraint.end_time)]);
    tariff = { ...genaiTariff(hourly[0].prices), offPeak: { ...tariff, peak } };
  }
  for (const { when, prices: changed } of variants) {
    const other = genaiTariff(changed);
    if (when.service_tier && isPriced(other)) tariff.tiers = { ...tariff.tiers, [when.service_tier]: other };
  }
  return { context, tariff: isPriced(tariff) ? tariff : undefined };
}

const exactNames = (match) => match.or?.flatMap(exactNames) ?? (match.equals ? [match.equals] : []);

function genaiPrices(provider) {
  const models = new Map();
  for (const model of findProvider({ providerId: provider === "xai" ? "x-ai" : provider }).models) {
    const family = model.match.equals === model.id ? [] : [model.id.replace(/-latest$/, "")];
    for (const name of [model.id, ...family, ...exactNames(model.match)])
      if (!models.has(name)) models.set(name, { ...genaiModel(model), family: model.id });
  }
  return models;
}

function liteTariff(model, tier = "") {
  const keys = [
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
    "cache_creation_input_token_cost_above_1hr",
    "input_cost_per_audio_token",
  ];
  const at = (suffix) =>
    ratesBy((index) => model[keys[index] + suffix + tier] && model[keys[index] + suffix + tier] * 1e6);
  const [, suffix, thousands] =
    Object.keys(model)
      .map((key) => key.match(`^input_cost_per_token(_above_(\\d+)k_tokens)${tier}$`))
      .find(Boolean) ?? [];
  return suffix ? { ...at(""), long: { ...at(suffix), above: thousands * 1000 } } : at("");
}

function liteThinking(model) {
  if (!model.supports_reasoning) return "none";
  if (model.thinking_always_on) return "always";
  if (model.litellm_provider !== "anthropic") return "effort";
  if (!model.supports_adaptive_thinking) return "budget";
  return model.supports_legacy_thinking ? "either" : "adaptive";
}

function liteModel(model) {
  const tariff = liteTariff(model);
  for (const tier of ["flex", "priority"]) {
    const other = liteTariff(model, `_${tier}`);
    if (isPriced(other)) tariff.tiers = { ...tariff.tiers, [tier]: other };
  }
  return {
    tariff: isPriced(tariff) ? tariff : undefined,
    maxInput: model.max_input_tokens,
    maxOutput: model.max_output_tokens,
    thinking: liteThinking(model),
    takesEffort: model.supports_output_config || model.supports_adaptive_thinking,
    preamble: model.token_count_framing,
    hasCheapWeekends: model.off_peak_pricing?.windows?.some(({ weekdays }) => weekdays?.join() === "6,7"),
  };
}

function liteLlm(table, provider) {
  const own = provider === "google" ? "gemini" : provider;
  return new Map(
    Object.entries(table)
      .filter(([, { litellm_provider, mode }]) => litellm_provider === own && /^(chat|responses)$/.test(mode))
      .map(([name, model]) => [name.replace(`${own}/`, ""), liteModel(model)]),
  );
}

function piModel({ cost, contextWindow, maxTokens, reasoning, thinkingLevelMap, compat }) {
  // Zero is how this source writes a cache that has no price of its own.
  const rates = ({ input, output, cacheRead, cacheWrite }) =>
    ratesBy((index) => [input, output, cacheRead || undefined, cacheWrite || undefined][index]);
  const [long, another] = cost.tiers ?? [];
  const tariff = { ...rates(cost), ...(long && { long: { ...rates(long), above: long.inputTokensAbove } }) };
  const switchable = compat?.forceAdaptiveThinking ? "adaptive" : "effort";
  const thinking = thinkingLevelMap?.off === null ? "always" : switchable;
  return {
    tariff: another || cost.input < 0 ? undefined : tariff,
    context: contextWindow,
    maxOutput: maxTokens,
    thinking: reasoning ? thinking : "none",
    takesEffort: compat?.forceAdaptiveThinking,
  };
}

function piAi(byApi) {
  const models = Object.values(byApi).flatMap(Object.values);
  return new Map(models.filter(({ type }) => type === "chat").map((model) => [model.id, piModel(model)]));
}

/** Only their data is wanted, so the two large packages are downloaded and never installed or run. */
export function readSources(providers) {
  const folder = mkdtempSync(join(tmpdir(), "graph-prices-"));
  const run = (program, ...args) => execFileSync(program, args, { cwd: folder, stdio: "inherit" });
  const file = (pattern) => readdirSync(folder).find((name) => pattern.test(name));
  const json = (path) => JSON.parse(readFileSync(join(folder, path), "utf8"));
  try {
    // Without a version, npm would take the last one that runs on this Node.
    const piVersion = npm(["view", "@earendil-works/pi-ai", "version"], { quiet: true }).trim();
    npm(["pack", `@earendil-works/pi-ai@${piVersion}`, "--pack-destination", folder], { quiet: true });
    run("tar", "xzf", file(/\.tgz$/));
    run("python3", "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "litellm");
    run("python3", "-m", "zipfile", "--extract", file(/\.whl$/), ".");
    const lite = json("litellm/model_prices_and_context_window_backup.json");
    const credits = [
      `@pydantic/genai-prices ${readJson("node_modules/@pydantic/genai-prices/package.json").version} (MIT, Pydantic Services Inc.)`,
      `LiteLLM ${file(/\.whl$/).split("-")[1]} (MIT, Berri AI)`,
      `@earendil-works/pi-ai ${piVersion} (MIT, Mario Zechner)`,
    ];
    const sources = providers.map((provider) => ({
      provider,
      genai: genaiPrices(provider),
      lite: liteLlm(lite, provider),
      pi: piAi(json(`package/dist/providers/data/${provider}.json`)),
    }));
    return { credits, sources, lite };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
