import { GraphError } from "@graph/spec/errors";
import { roundAmount, type Terms, type WorstCall, worstCall } from "@graph/spec/plan";
import type { Reservation } from "../events.ts";
import type { Connection, ModelRequest } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import type { Need } from "../scheduler/budget.ts";
import type { Question } from "./outgoing.ts";
import { type RequestSize, sizeOf } from "./request-size.ts";
import { isCapped, type Target } from "./target.ts";

/** OpenAI refuses a lower limit on output. */
const SHORTEST_ANSWER = 16;
/** Anthropic refuses a lower budget for thinking. */
const SMALLEST_BUDGET = 1024;
/** Stands for what has no bound, in a run that has no limit which it could break. */
const UNBOUNDED_TOKENS = 200_000;
/** Most text has more bytes to a token, so this errs towards leaving the prompt enough of the context. */
const BYTES_PER_TOKEN = 3;
/** An answer is allowed this much of a context however long the prompt looks, since that is an estimate. */
const LEAST_SHARE = 1 / 8;

/** A request, and what it asks of the budget. */
export interface Prepared<Request extends Connection = Connection> {
  request: Request;
  need: Need;
  hasAudio: boolean;
  /** For a vendor that routes: the rates that its reservation allows for. */
  maxPrice?: ModelRequest["maxPrice"];
  /** Why a cap on cost cannot hold for it, as the rest of a sentence. */
  unbounded?: string;
}

export async function prepare(job: Job, target: Target, question: Question): Promise<Prepared<ModelRequest>> {
  const { isMaxTokensDefault = false, ...asked } = question;
  const whole = { ...target.connection, ...asked };
  const size = await sizeOf(whole);
  const request = isMaxTokensDefault
    ? lowered(whole, withinModel(whole.maxTokens, target.terms, size))
    : whole;
  const { need, worst, unbounded } = needOf(job, target, request, size, isMaxTokensDefault);
  const maxPrice = target.terms.isRouted
    ? { input: roundAmount(worst.inputRate * 1e6), output: roundAmount(worst.outputRate * 1e6) }
    : undefined;
  return { request, need, hasAudio: size.hasAudio, maxPrice, unbounded };
}

/** A default limit on output, lowered to what the model can give after this prompt. */
function withinModel(maxTokens: number, { facts }: Terms, { text }: RequestSize): number {
  const { context = Infinity, maxOutput = Infinity } = facts;
  const left = Math.max(context - text / BYTES_PER_TOKEN, context * LEAST_SHARE, SHORTEST_ANSWER);
  return Math.floor(Math.min(maxTokens, maxOutput, left));
}

/** The request with a lower limit on output. A budget for thinking is part of that, and gives way with it. */
export function lowered<Request extends Pick<ModelRequest, "maxTokens" | "thinking">>(
  request: Request,
  maxTokens: number,
): Request {
  const { thinking } = request;
  if (maxTokens >= request.maxTokens) return request;
  if (typeof thinking !== "number") return { ...request, maxTokens };
  const budget = Math.min(thinking, Math.max(SMALLEST_BUDGET, maxTokens - SMALLEST_BUDGET));
  return { ...request, maxTokens, thinking: budget };
}

/** The lowest limit that the vendor takes, and that lowers what the call can cost. */
function leastMaxTokens({ thinking }: ModelRequest, { facts, options }: Terms): number {
  const takesBudget = typeof thinking === "number" || (thinking === true && facts.thinking === "budget");
  const budget = Math.max(takesBudget ? SMALLEST_BUDGET : 0, options.thinkingBudget);
  return facts.thinksWithoutLimit ? Infinity : Math.max(budget + SHORTEST_ANSWER, options.outputLimit);
}

const reservationOf = ({ tokens, cost }: Reservation): Reservation => ({ tokens, cost: roundAmount(cost) });

/** What a request asks of the budget. Throws if it has no bound and a limit needs one. */
function needOf(
  job: Job,
  { name, terms }: Target,
  request: ModelRequest,
  size: RequestSize,
  mayShrink: boolean,
): { need: Need; worst: WorstCall; unbounded?: string } {
  const worstAt = (maxTokens: number): WorstCall =>
    worstCall(terms, {
      input: size.unmeasured ? Infinity : size.text + size.media,
      maxTokens,
      mayCache: request.cache !== undefined,
      mayHaveAudio: size.hasAudio,
    });
  const worst = worstAt(request.maxTokens);
  const openEnd = size.unmeasured ? `which is sent ${size.unmeasured}` : worst.openEnd;
  if (worst.tokens === Infinity) {
    const limit = worst.cost > 0 && isCapped(job, "maxCost") ? "max_cost" : "max_tokens";
    const unbounded = `cannot hold for "${name}", ${openEnd}. Give it a "context" under "models", which then bounds the call.`;
    if (limit === "max_cost" || isCapped(job, "maxTokens"))
      throw job.overspent(new GraphError("budget-exceeded", `limits.${limit} ${unbounded}`));
    const tokens = size.text + size.media + UNBOUNDED_TOKENS + request.maxTokens;
    const cost = tokens * Math.max(worst.inputRate, worst.outputRate) + worst.fees;
    return { need: { reserved: reservationOf({ tokens, cost }) }, worst, unbounded };
  }

  const need: Need = { reserved: reservationOf(worst) };
  if (openEnd) need.cause = `It counts the whole context of "${name}", ${openEnd}.`;
  else if (terms.options.outputLimit > request.maxTokens)
    need.cause = `The options of "${name}" allow ${terms.options.outputLimit} tokens of output.`;
  if (worst.fees > 0)
    need.cause += ` It also counts fees for ${terms.options.toolUses} uses of the vendor's tools, which max_uses or max_tool_calls can lower.`;
  const least = leastMaxTokens(request, terms);
  if (mayShrink && least > SMALLEST_BUDGET && !need.cause)
    need.cause = `Its thinking or its options need a max_tokens of at least ${least}.`;
  if (mayShrink && least < request.maxTokens) {
    const { copies } = terms.options;
    need.shrinks = {
      from: request.maxTokens,
      to: least,
      reserved: reservationOf(worstAt(least)),
      perToken: { tokens: copies, cost: copies * worst.outputRate },
    };
  }
  return { need, worst };
}
