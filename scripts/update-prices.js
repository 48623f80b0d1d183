import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./lib/workspaces.js";
import { mediaTable, mediaTableText } from "./prices/media.js";
import { mergeModels, SNAPSHOT_DATE } from "./prices/merge.js";
import { readSources } from "./prices/sources.js";

// The sources are large and match names loosely, so only a table made from them is shipped.
// packages/spec/src/plan/listed-models.ts reads it, and describes its lines.

const TABLE = "packages/spec/src/plan/model-table.ts";
const MEDIA_TABLE = "packages/spec/src/plan/media-table.ts";
const PROVIDERS = [
  "anthropic",
  "azure",
  "deepseek",
  "google",
  "groq",
  "mistral",
  "openai",
  "openrouter",
  "xai",
];

const number = (value) => (value === undefined ? "" : String(Number(value.toPrecision(6))));

function ratesText({ input, output, cachedInput, cacheWrite, longCacheWrite, audioInput }) {
  const dearer = [cacheWrite, longCacheWrite, audioInput].map((rate) => (rate > input ? rate : undefined));
  return [input, output, cachedInput, ...dearer].map(number).join("/").replace(/\/+$/, "");
}

const tariffText = ({ long, ...rates }) =>
  ratesText(rates) + (long ? `>${long.above}>${ratesText(long)}` : "");

function lineOf({ tariff, context, maxInput, maxOutput, thinking, takesEffort, preamble }) {
  const { tiers = {}, offPeak } = tariff;
  const words = {
    c: context,
    i: maxInput,
    o: maxOutput,
    t: thinking,
    e: takesEffort && 1,
    p: preamble,
    $: tariffText(tariff),
    ...Object.fromEntries(Object.entries(tiers).map(([name, other]) => [`$${name}`, tariffText(other)])),
    off: offPeak && ratesText(offPeak),
    peak: offPeak?.peak.map((span) => span.join("-")).join(),
    weekend: offPeak?.allWeekend && "off",
  };
  return Object.entries(words)
    .flatMap(([key, value]) => (value ? `${key}=${value}` : []))
    .join(" ");
}

function tableOf(models) {
  const lines = new Map([...models].map(([name, model]) => [name, lineOf(model)]));
  const namesByLine = new Map();
  for (const [name, line] of lines) {
    const undated = name.replace(SNAPSHOT_DATE, "");
    if (undated === name || lines.get(undated) !== line)
      namesByLine.set(line, [...(namesByLine.get(line) ?? []), name]);
  }
  return [...namesByLine].map(([line, names]) => `${names.join()} ${line}`).join("\n");
}

const { credits, sources, lite } = readSources(PROVIDERS);
const tables = sources.map((source) => `  ${source.provider}: \`${tableOf(mergeModels(source))}\`,`);
writeFileSync(
  join(root, TABLE),
  `// Written on ${new Date().toISOString().slice(0, 10)} by \`npm run prices\`, from:
${credits.map((credit) => `// - ${credit}`).join("\n")}

export const MODEL_TABLE: Record<string, string> = {
${tables.join("\n")}
};
`,
);
writeFileSync(join(root, MEDIA_TABLE), mediaTableText(mediaTable(lite, SNAPSHOT_DATE), credits[1]));
