import { getOwn } from "../json/values.ts";
import { factsOf } from "./facts.ts";
import { splitModel } from "./models.ts";
import { type OptionEffects, optionEffects } from "./option-effects.ts";
import type { GraphPlan, ModelEntry, ModelFacts } from "./plan.ts";
import { priceOf } from "./prices.ts";
import { type Rates, ratesAtSize, type Tariff } from "./tariff.ts";

// The most that one request can be billed for. A run reserves this, and validation adds it up.

/** A list price is that of one route. With no more than that allowed, a run with a cap would have few others. */
const ROUTE_MARGIN = 2;
/** USD for one use of a tool that the vendor runs. Google's search is the dearest. */
const MOST_TOOL_FEE = 0.035;

/** What the bill for a call to one entry of `models` depends on, besides the call itself. */
export interface Terms {
  facts: ModelFacts;
  tariff: Tariff | undefined;
  options: OptionEffects;
  /** The service tier that its options ask for. */
  tier: string | undefined;
  /** OpenRouter chooses among routes that differ in price, and says what it billed. */
  isRouted: boolean;
  /** OpenAI always says which tier served a call. Others may not. */
  namesTier: boolean;
  /** Anthropic's priority tier is capacity that was paid for beforehand, so a call in it costs no more. */
  isPriorityPrepaid: boolean;
  /** The most USD for one use of a tool that the vendor runs. */
  toolFee: number;
  /** Its usage says how often those tools were used, if they were. */
  countsToolUses: boolean;
  /** The most that the vendor takes, in all and as input. Infinite if that is not known. */
  ceiling: { context: number; input: number };
  /** Anthropic counts a thinking budget within the limit on output. Others may add it. */
  isBudgetWithinLimit: boolean;
  /** Claude writes to its cache only when asked to. Other models decide for themselves. */
  cachesUnasked: boolean;
}

export interface CallShape {
  /** The most tokens of what is sent. Infinite if only the context bounds them. */
  input: number;
  maxTokens: number;
  mayCache: boolean;
  mayHaveAudio: boolean;
}

export interface WorstCall {
  /** Infinite if nothing bounds them. */
  tokens: number;
  /** USD, like the rates, which are for one token. Zero without a price. */
  cost: number;
  inputRate: number;
  outputRate: number;
  /** The part of `cost` that is for the vendor's tools. */
  fees: number;
  /** What the model or its options leave for only the context to bound, as a clause that follows its name. */
  openEnd?: string;
}

/** `filled` is the entry with its variables filled in. A price goes by what is written, as it does in validation. */
export function termsOf(entry: ModelEntry, models: GraphPlan["models"], filled: ModelEntry = entry): Terms {
  const [provider, model] = splitModel(filled);
  const { options } = filled;
  const facts = factsOf(filled);
  // An entry that gives a listed model a smaller context does not make its vendor take less.
  const listed = entry.context === undefined ? facts : factsOf({ ...filled, context: undefined });
  const largest = (listed.context ?? 0) >= (facts.context ?? 0) ? listed : { context: facts.context };
  const { context = Infinity, maxInput: input = context }: ModelFacts = largest;
  const tariff = priceOf(entry, models);
  return {
    facts,
    tariff,
    options: optionEffects(options),
    tier: typeof options?.service_tier === "string" ? options.service_tier : undefined,
    isRouted: provider === "openrouter",
    namesTier: provider === "openai" || provider === "azure",
    isPriorityPrepaid: provider === "anthropic",
    toolFee: tariff && tariff.input + tariff.output > 0 ? MOST_TOOL_FEE : 0,
    countsToolUses: provider === "anthropic" || provider === "openai",
    ceiling: { context, input },
    isBudgetWithinLimit: provider === "anthropic",
    cachesUnasked: provider !== "anthropic" && !model.includes("claude"),
  };
}

function openEndOf({ facts, options, isBudgetWithinLimit }: Terms): string | undefined {
  if (options.openInput) return `whose option "${options.openInput}" adds input of any size`;
  if (facts.thinksWithoutLimit) return "whose reasoning max_tokens does not limit";
  const added = isBudgetWithinLimit ? 0 : options.thinkingBudget;
  return options.outputLimit + options.copies + added === Infinity
    ? "whose options leave its output without a limit"
    : undefined;
}

function mostOutput({ facts, options, ceiling, isBudgetWithinLimit }: Terms, maxTokens: number): number {
  const raised = options.outputLimit === Infinity ? (facts.maxOutput ?? Infinity) : options.outputLimit;
  const added = isBudgetWithinLimit ? 0 : options.thinkingBudget;
  const one = facts.thinksWithoutLimit ? Infinity : Math.max(maxTokens, raised) + added;
  return options.copies * Math.min(one, ceiling.context);
}

/** A vendor may serve a call in the standard tier whichever was asked for. */
function possibleRates({ tariff, tier }: Terms, input: number): Rates[] {
  const asked = tier === undefined ? undefined : getOwn(tariff?.tiers, tier);
  return [tariff, asked, tariff?.offPeak].flatMap((rates) =>
    rates ? [rates, ratesAtSize(rates, input)] : [],
  );
}

export function worstCall(terms: Terms, call: CallShape): WorstCall {
  const { facts, options, ceiling } = terms;
  const sent = options.openInput ? Infinity : call.input + options.inputBytes + (facts.preamble ?? 0);
  const [input, output] = [Math.min(sent, ceiling.input), mostOutput(terms, call.maxTokens)];
  const mayWrite = call.mayCache || terms.cachesUnasked || options.cache !== undefined;
  let [inputRate, outputRate] = [0, 0];
  for (const rates of possibleRates(terms, input)) {
    const { cachedInput = 0, cacheWrite = 0, longCacheWrite = 0, audioInput = 0 } = rates;
    const written = options.cache === "long" ? Math.max(cacheWrite, longCacheWrite) : cacheWrite;
    const special = Math.max(cachedInput, mayWrite ? written : 0, call.mayHaveAudio ? audioInput : 0);
    inputRate = Math.max(inputRate, rates.input, special);
    outputRate = Math.max(outputRate, rates.output);
  }
  const margin = terms.isRouted && !terms.tariff?.isOwn ? ROUTE_MARGIN : 1;
  [inputRate, outputRate] = [margin * inputRate, margin * outputRate];
  // What is free is so in any amount.
  const cost = ((inputRate && input * inputRate) + (outputRate && output * outputRate)) / 1e6;
  const fees = options.toolUses * terms.toolFee;
  return {
    tokens: input + output,
    cost: cost + fees,
    fees,
    inputRate: inputRate / 1e6,
    outputRate: outputRate / 1e6,
    openEnd: openEndOf(terms),
  };
}
