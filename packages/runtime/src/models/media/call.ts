import { GraphError } from "@graph/spec/errors";
import {
  costOfMedia,
  type MediaAmounts,
  type MediaTerms,
  type MediaWork,
  mediaTermsOf,
  modelEntry,
  priceAdvice,
  type ScriptedAnswer,
} from "@graph/spec/plan";
import {
  type MediaUsage,
  type Provider,
  type ProviderCall,
  ProviderError,
} from "../../extensions/provider.ts";
import type { Job } from "../../jobs/job.ts";
import { namesOf } from "../../jobs/run-names.ts";
import { sleep } from "../../platform/clock.ts";
import type { Prepared } from "../reservation.ts";
import { unlessSilent } from "../silence.ts";
import type { Finish } from "../stream.ts";
import { FREE, isCapped, resolveTarget, type Target, unpricedModel } from "../target.ts";

// What calls that transcribe and calls that generate have in common.

/** Stand for what has no bound, in a run that has no limit which it could break. */
const UNBOUNDED: Required<MediaAmounts> = {
  seconds: 3600,
  characters: 0,
  images: 0,
  inputTokens: 200_000,
  audioTokens: 200_000,
  outputTokens: 200_000,
};
const UNITS = Object.keys(UNBOUNDED) as (keyof MediaAmounts)[];

export type MediaTarget = Target & MediaTerms;

export async function mediaTarget(job: Job, name: string | undefined): Promise<MediaTarget> {
  const { visit, services } = job;
  const work = visit.node.features.mediaWork as MediaWork;
  const { models } = visit.frame.graph.plan;
  if (name === undefined && !services.mocksModelOf(visit))
    throw new GraphError("missing-model", `"${visit.path}" has no model. Set "model" on it.`);
  const terms = mediaTermsOf(modelEntry(name ?? "", models), models, work);
  const advice = priceAdvice(work.kind);
  if (name !== undefined && !terms.rates && isCapped(job, "maxCost"))
    throw job.overspent(unpricedModel("limits.max_cost", name, advice));
  const target = await resolveTarget(job, name, false);
  const rates = terms.rates ?? (target.provider ? undefined : {});
  return {
    ...target,
    ...terms,
    rates,
    terms: { ...target.terms, tariff: rates && FREE },
    media: { costOf: (usage) => (rates ? costOfMedia(rates, usage) : null), priceAdvice: advice },
  };
}

/** The provider's method. Undefined under a mock. */
export function methodOf<Name extends "transcribe" | "generate">(
  { provider }: Target,
  name: Name,
): Provider[Name] {
  if (!provider || provider[name]) return provider?.[name]?.bind(provider) as Provider[Name];
  throw new GraphError(
    "unsupported",
    `The provider "${provider.name}" cannot ${name}. Name a model of one that can, such as openai, or openai-compatible with a base_url.`,
  );
}

/**
 * What a request asks of the budget. `known` is the most that its input takes, and `unmeasured` says why that may be
 * infinite. Throws if it has no bound and a limit needs one.
 */
export function reserve(
  job: Job,
  { name, rates = {}, most, open }: MediaTarget,
  known: MediaAmounts,
  unmeasured = "",
): Omit<Prepared, "request"> {
  const amounts = { ...most, ...known };
  const cost = costOfMedia(rates, amounts);
  const cause = `That is the most for this call to "${name}".`;
  if (cost < Infinity) return { need: { reserved: { tokens: 0, cost }, cause }, hasAudio: false };
  const unbounded = `cannot hold for "${name}", ${open ?? unmeasured}`;
  if (isCapped(job, "maxCost"))
    throw job.overspent(new GraphError("budget-exceeded", `limits.max_cost ${unbounded}`));
  for (const unit of UNITS) if (amounts[unit] === Infinity) amounts[unit] = UNBOUNDED[unit];
  return { need: { reserved: { tokens: 0, cost: costOfMedia(rates, amounts) } }, hasAudio: false, unbounded };
}

/**
 * The end of a request that was answered. The vendor's amounts win over those that were `measured`, unless they
 * cannot be true. If an amount that has a price is still unknown, there is no usage, and the reservation stays spent.
 */
export function finishOf(
  { rates = {} }: MediaTarget,
  measured: MediaAmounts,
  reported: MediaUsage | undefined,
  problem?: string,
): Finish {
  const isAmount = (amount: unknown): amount is number => Number.isFinite(amount) && (amount as number) > 0;
  const media: MediaAmounts = {};
  for (const unit of UNITS) {
    const amount = [reported?.[unit], measured[unit]].find(isAmount);
    if (amount !== undefined) media[unit] = amount;
  }
  // Without the vendor's word, all of the input counts as the dearer kind.
  if (rates.audioTokens && media.inputTokens) media.audioTokens ??= media.inputTokens;
  // Silence has a transcript of no tokens.
  const isEmpty = media.inputTokens !== undefined && reported?.outputTokens === 0;
  const isKnown = UNITS.every(
    (unit) => !rates[unit] || media[unit] !== undefined || (unit === "outputTokens" && isEmpty),
  );
  return {
    type: "finish",
    reason: problem === undefined ? "stop" : "error",
    ...(problem !== undefined && { detail: problem }),
    ...(isKnown && { usage: { inputTokens: 0, outputTokens: 0, media } }),
  };
}

/** Makes one request of a provider. */
export function ask<Result>(job: Job, request: (call: ProviderCall) => Promise<Result>): Promise<Result> {
  const { services, signal, visit } = job;
  const send = async (signal: AbortSignal): Promise<Result> => request({ signal, run: namesOf(services) });
  if (visit.node.plan.timeout !== undefined) return send(signal);
  return unlessSilent(services.clock, signal, send, ' If it needs longer, give the node a "timeout".');
}

/** The value of a mock script's answer, after its delay. */
export async function play(job: Job, answer: ScriptedAnswer = {}): Promise<ScriptedAnswer["value"]> {
  const { value, error, delayMs } = answer;
  if (delayMs) await sleep(job.services.clock, delayMs, job.signal);
  if (error) throw new ProviderError(error.code, error.message);
  return value;
}

export const failureOf = ({ detail }: Finish): { code: string; message: string } | undefined =>
  detail === undefined ? undefined : { code: "bad-response", message: detail };
