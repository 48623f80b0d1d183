import type { Endpoint } from "./endpoint.ts";
import type { Failure } from "./failure.ts";

export interface ErrorKind {
  code: string;
  /** What follows the model and its address in the message. */
  says(endpoint: Endpoint, failure: Failure): string;
  matches(failure: Failure): boolean;
  retryable?: true;
  /** The model may have done the work. */
  billed?: true;
}

const labelled = ({ labels }: Failure, pattern: RegExp): boolean =>
  labels.some((label) => pattern.test(label));

/** Inside a stream there may be no status, and a name stands for it. */
function hasStatus(failure: Failure, statuses: readonly number[], nameInStream?: RegExp): boolean {
  if (failure.status !== undefined) return statuses.includes(failure.status);
  return nameInStream !== undefined && labelled(failure, nameInStream);
}

/** For errors that differ from others of their status only in their message. */
function worded({ status, message }: Failure, statuses: readonly number[], words: RegExp): boolean {
  return (status === undefined || statuses.includes(status)) && words.test(message);
}

const anyOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const TOO_LONG = anyOf(
  // Anthropic, Bedrock and Ollama
  /(prompt|input)( is)? too long|exceeds? (the )?context limit/,
  // OpenAI, Azure, DeepSeek, Mistral, OpenRouter, vLLM and xAI
  /maximum (context|prompt|model) length|context length is only|tokens exceed the configured limit/,
  // OpenAI, llama.cpp, Ollama, LM Studio and Together
  /(exceeds?|exceeded|(greater|longer|larger) than) (\S+ ){0,3}context (window|size|length)/,
  /context (window|size|length) (\S+ ){0,2}exceed/,
  // Google
  /input token count.{0,40}exceeds/,
  // Groq
  /reduce the length of the messages/,
  // Those that OpenRouter passes on
  /exceeded model token limit|maximum allowed input length|range of input length/,
);

const NO_CREDIT =
  /credit balance|usage limits?|spend(ing)? (limit|cap)|all available credits|credits are depleted|have any credits|(key|budget) limit exceeded/i;

/** OpenAI and Groq give the figures of the allowance that a request ran into. */
function allowanceIn({ message }: Failure): { limit: number; excess: number } {
  const [, limit, requested] = /Limit:? (\d+),(?: Used:? \d+,)? Requested:? ~?(\d+)/.exec(message) ?? [];
  return { limit: Number(limit), excess: Number(requested) - Number(limit) };
}

function overAllowance({ maxTokens = 0 }: Endpoint, failure: Failure): string {
  const { limit, excess } = allowanceIn(failure);
  const cause = `allows this account ${limit} tokens at a time, and this one request counts as ${limit + excess}, so no wait helps.`;
  const cure =
    excess < maxTokens
      ? `That includes its max_tokens of ${maxTokens}. Set max_tokens on the node to ${maxTokens - excess} or less`
      : "Send less, with max_context_tokens or max_input_chars, and lower max_tokens";
  return `${cause} ${cure}, or raise the account's limit.`;
}

const RATE_LIMITED: ErrorKind = {
  code: "rate-limited",
  says: () => "is limiting the rate of requests. Wait, or give the model a lower rate.",
  matches: (failure) => hasStatus(failure, [429], /^rate_limit|^too_many_requests$|^RESOURCE_EXHAUSTED$/),
  retryable: true,
};

const BAD_REQUEST: ErrorKind = {
  code: "bad-request",
  says: () => "refused the request. Check the node's settings against what the model supports.",
  matches: (failure) =>
    hasStatus(failure, [501], /^invalid_|(^|_)image(_|$)|_policy$|^data_residency/) ||
    (failure.status !== undefined && failure.status < 500),
};

const SERVER_ERROR: ErrorKind = {
  code: "server-error",
  says: () => "failed on its side. Try again later.",
  // Those from 521 on are Cloudflare's, for a server that it could not connect to.
  matches: (failure) => hasStatus(failure, [409, 500, 521, 522, 523, 525, 526, 530]),
  retryable: true,
};

/** The server, or a gateway before it, gave up on a request that had been accepted. */
const LOST: ErrorKind = {
  ...SERVER_ERROR,
  says: () => "failed after it had the request, which may have been billed. Try again later.",
  matches: (failure) => hasStatus(failure, [408, 499]),
  billed: true,
};

/** The first that matches applies, so what no wait can cure is seen before its status 429 is. */
const KINDS: readonly ErrorKind[] = [
  // OpenRouter's 402 for credit that other requests hold until they end.
  { ...RATE_LIMITED, matches: (failure) => labelled(failure, /^in_flight_budget_exhausted$/) },
  {
    code: "quota-spent",
    says: () => "has no quota left for this account. Add credit or raise its spend limit.",
    matches: (failure) =>
      failure.status === 402 ||
      labelled(failure, /^insufficient_(quota|credits)$|^billing_|^payment_required$|spend_limit_reached$/) ||
      worded(failure, [400, 403, 429], NO_CREDIT),
  },
  {
    code: "quota-spent",
    says: () => "gives this account no quota for the model. Use another model, or raise the account's tier.",
    matches: (failure) => worded(failure, [429], /\blimit:? 0\b(?!\.\d)/i),
  },
  {
    code: "bad-request",
    says: overAllowance,
    matches: (failure) => allowanceIn(failure).excess > 0,
  },
  {
    code: "bad-request",
    says: () => "allows this account no request so large, so no wait helps. Send less, or lower max_tokens.",
    matches: (failure) => worded(failure, [429], /\brequest too large\b/i),
  },
  {
    code: "quota-spent",
    says: () => "has reached this account's limit for the day or longer. Wait for it to reset, or raise it.",
    matches: (failure) =>
      labelled(failure, /PerDay/) ||
      worded(failure, [429], /per[ _-](day|week|month)|\b(daily|weekly|monthly)\b|per 86400s/i),
  },
  {
    code: "context-too-long",
    says: () =>
      "cannot fit the request in the model's context. Lower max_context_tokens, max_input_chars or max_tokens.",
    matches: (failure) =>
      labelled(
        failure,
        /^(context_length_exceeded|exceed_context_size_error|model_context_window_exceeded)$/,
      ) ||
      (failure.status !== 429 && TOO_LONG.test(failure.message)) ||
      (hasStatus(failure, [413], /^request_too_large$/) && !labelled(failure, /^rate_limit/)),
  },
  {
    code: "bad-tool-call",
    says: () => "could not read the model's tool call. Give the node a retry, or use another model.",
    matches: (failure) =>
      labelled(failure, /^tool_use_failed$/) || worded(failure, [500], /error parsing tool call/),
    billed: true,
  },
  {
    code: "bad-request",
    says: () => "refused the request for its content.",
    matches: (failure) =>
      labelled(failure, /^content_(filter|policy_violation)$/) ||
      worded(failure, [403], /flagged|guardrail/i),
  },
  {
    ...BAD_REQUEST,
    // OpenRouter, llama.cpp and Ollama say under these statuses that a model lacks a feature.
    matches: (failure) =>
      worded(failure, [404], /No endpoints found that (support|can handle)/i) ||
      worded(failure, [500], /(image|audio) input is not supported|required for image input/i),
  },
  {
    code: "auth-failed",
    says: ({ keySetting }) => `did not accept the credentials for this request. Check ${keySetting}.`,
    matches: (failure) =>
      hasStatus(failure, [401, 403], /^(authentication|permission)_error$/) ||
      // Google and xAI
      worded(failure, [400], /API key (not valid|expired)|(incorrect|a valid) API key/i),
  },
  {
    code: "model-not-found",
    says: () => "was not found. Check the model's name and the base URL.",
    matches: (failure) =>
      hasStatus(failure, [404], /^not_found_error$/) ||
      labelled(failure, /^(model_not_found|model_decommissioned|invalid_model)$/) ||
      worded(failure, [400], /^Model not (exist|found)|is not a valid model ID/i),
  },
  {
    code: "redirected",
    says: () =>
      "answered with a redirect, which was not followed. If you trust where it leads, make that the base URL.",
    matches: (failure) => hasStatus(failure, [301, 302, 303, 307, 308]),
  },
  RATE_LIMITED,
  {
    code: "overloaded",
    says: () => "is overloaded. Try again later, or give the node fallback_models.",
    // 498 is Groq's, for its flex tier.
    matches: (failure) => hasStatus(failure, [498, 503, 529], /overloaded|^provider_unavailable$/),
    retryable: true,
  },
  SERVER_ERROR,
  LOST,
  BAD_REQUEST,
];

export function kindOf(failure: Failure): ErrorKind {
  return KINDS.find(({ matches }) => matches(failure)) ?? LOST;
}
