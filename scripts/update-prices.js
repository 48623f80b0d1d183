import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProvider } from "@pydantic/genai-prices";
import { npm } from "./lib/commands.js";
import { readJson, root } from "./lib/workspaces.js";

// The package weighs about 100 kB gzipped and matches names loosely, so only a table made from it is shipped.

const TABLE = "packages/spec/src/plan/price-table.ts";
const PROVIDERS = ["anthropic", "groq", "openai"];
/** Models that also bill by the search, the picture or the second, and fine-tuned ones. */
const NOT_BY_TEXT_TOKEN = /audio|realtime|transcribe|tts|image|search|computer-use|\bft\b|:/;

const today = new Date().toISOString().slice(0, 10);

function highest(...prices) {
  const rates = prices.flatMap(
    (price) => price?.tiers?.map((tier) => tier.price).concat(price.base) ?? price,
  );
  const known = rates.filter((rate) => rate !== undefined);
  return known.length > 0 ? Math.max(...known) : undefined;
}

/** Every price list that holds today, at some hour, or has been announced for later. */
function inForce({ prices }) {
  if (!Array.isArray(prices)) return [prices];
  const began = ({ constraint }) => !constraint || constraint.start_date <= today;
  return prices.slice(Math.max(prices.findLastIndex(began), 0)).map((entry) => entry.prices);
}

function ratesOf(provider, model) {
  const lists = inForce(model);
  const most = (...keys) => highest(...lists.flatMap((list) => keys.map((key) => list[`${key}_mtok`])));
  const writing = most("input", "cache_write", "cache_write_1h");
  // Anthropic writes to its cache only when asked to; the others decide for themselves.
  const input = provider === "anthropic" ? most("input") : writing;
  const output = most("output");
  if (input === undefined || output === undefined) return undefined;
  return [input, most("cache_read") ?? input, output, ...(writing > input ? [writing] : [])];
}

const exactNames = (match) => match.or?.flatMap(exactNames) ?? (match.equals ? [match.equals] : []);

function tableOf(provider) {
  const table = new Map();
  for (const model of findProvider({ providerId: provider }).models) {
    const rates = ratesOf(provider, model);
    const family = model.match.equals === model.id ? [] : [model.id.replace(/-latest$/, "")];
    for (const name of [model.id, ...family, ...exactNames(model.match)])
      if (rates && !NOT_BY_TEXT_TOKEN.test(name) && !table.has(name)) table.set(name, rates);
  }
  const isImplied = ([name, rates]) => {
    const undated = name.replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, "");
    return undated !== name && table.get(undated) === rates;
  };
  return Object.fromEntries([...table].filter((entry) => !isImplied(entry)));
}

const { version } = readJson("node_modules/@pydantic/genai-prices/package.json");
const tables = Object.fromEntries(PROVIDERS.map((provider) => [provider, tableOf(provider)]));
writeFileSync(
  join(root, TABLE),
  `// Written on ${today} by \`npm run prices\`, from @pydantic/genai-prices ${version} (MIT, Pydantic Services Inc.).

/** USD per million tokens, each at its dearest tier. */
type Rates = [input: number, cachedInput: number, output: number, cacheWrite?: number];

export const PRICE_TABLE: Record<string, Record<string, Rates>> = ${JSON.stringify(tables, null, 2)};
`,
);
npm(["exec", "--", "biome", "format", "--write", TABLE]);
