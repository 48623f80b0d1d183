// Makes one entry for each model from what the sources say of it.

/** Models that also bill by the search, the picture or the second, and fine-tuned ones. */
const NOT_BY_TEXT_TOKEN =
  /audio|realtime|transcribe|tts|image|search|computer-use|live|lyria|banana|omni|genie|voxtral|sonar|multi-agent|\bft\b|:(?!free$)/;
/** Routers, and names that move from one model to another without notice. */
const NOT_ONE_MODEL = /^(~|openrouter\/|auto$)|router$/;
export const SNAPSHOT_DATE = /-(\d{8}|\d{4}-\d\d-\d\d)$/;

const isNear = (a, b) => Math.abs(a - b) < 1e-9;
const agree = (a, b) => a && b && isNear(a.input, b.input) && isNear(a.output, b.output);
const largest = (...sizes) => Math.max(0, ...sizes.filter(Boolean)) || undefined;

/** genai-prices has the most detail, and gives way only if both of the others agree against it. */
function chooseTariff(provider, genai, lite, pi) {
  // OpenRouter's prices change weekly, and pi-ai is the source that is released most often.
  if (provider === "openrouter") return agree(genai, pi) ? { long: pi.long, ...genai } : pi;
  if (agree(lite, pi) && !agree(genai, lite)) return { long: pi.long, ...lite };
  return genai ?? lite ?? (pi?.output > 0 ? pi : undefined);
}

function tariffOf(provider, name, genai, lite, pi) {
  const tariff = structuredClone(chooseTariff(provider, genai.tariff, lite.tariff, pi.tariff));
  if (!tariff) return undefined;
  if (agree(tariff, lite.tariff)) {
    tariff.tiers = { ...lite.tariff.tiers, ...tariff.tiers };
    tariff.audioInput ??= lite.tariff.audioInput;
  }
  if (tariff.offPeak && lite.hasCheapWeekends) tariff.offPeak.allWeekend = true;
  for (const rates of [tariff, tariff.long].filter(Boolean)) {
    // Anthropic's rule for all of its models, which pi-ai has no field for.
    if (/claude/.test(name) && rates.cacheWrite) rates.longCacheWrite ??= 2 * rates.input;
    // What is listed below the price of input is a charge for storage, on top of it.
    if (rates.cacheWrite < rates.input) rates.cacheWrite += rates.input;
  }
  return tariff;
}

function thinkingOf(provider, name, lite, pi) {
  if (provider === "azure") return lite.thinking ?? pi.thinking;
  if (provider !== "anthropic") return pi.thinking === "adaptive" ? "effort" : (pi.thinking ?? lite.thinking);
  // The sources drop a model when it is retired, and those all came before adaptive thinking.
  return lite.thinking ?? pi.thinking ?? (/^claude-(3-7|[a-z]+-4)/.test(name) ? "budget" : "none");
}

export function mergeModels({ provider, ...sources }) {
  // pi-ai has the models that OpenRouter serves today. The others keep hundreds that are gone.
  const lists = provider === "openrouter" ? [sources.pi] : Object.values(sources);
  const names = [...new Set(lists.flatMap((list) => [...list.keys()]))].sort();
  const models = new Map();
  for (const name of names) {
    if (NOT_BY_TEXT_TOKEN.test(name) || NOT_ONE_MODEL.test(name) || /\s/.test(name)) continue;
    // The sources also list Azure's regions, Vertex AI's models and gateways' names, which these APIs do not take.
    if (/^(azure|google|xai)$/.test(provider) && /\/|^claude/.test(name)) continue;
    const spellings = [name, name.replace(SNAPSHOT_DATE, ""), sources.genai.get(name)?.family];
    const find = (list) => spellings.map((spelling) => list.get(spelling)).find(Boolean) ?? {};
    const [genai, lite, pi] = [sources.genai, sources.lite, sources.pi].map(find);
    const tariff = tariffOf(provider, name, genai, lite, pi);
    // Limits rest on these sizes, so of two that differ the larger holds.
    const context = largest(genai.context, lite.maxInput, pi.context);
    if (!tariff) continue;
    const hasInputLimit = /^(openai|azure)$/.test(provider) && lite.maxInput + lite.maxOutput <= context;
    models.set(name, {
      tariff,
      context,
      maxInput: hasInputLimit ? lite.maxInput : undefined,
      maxOutput: largest(lite.maxOutput, pi.maxOutput),
      thinking: thinkingOf(provider, name, lite, pi),
      takesEffort: provider === "anthropic" && Boolean(lite.takesEffort ?? pi.takesEffort),
      preamble: lite.preamble,
    });
  }
  return models;
}
