import { ProviderError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Endpoint } from "./endpoint.ts";
import { type Failure, failureOf, isConnectionFailure, networkCode, quote, retryAfterMs } from "./failure.ts";

interface Kind {
  code: string;
  says(endpoint: Endpoint): string;
  statuses?: readonly number[];
  /** The vendors' error types and codes for this kind. A match decides, whatever the status. */
  labels?: RegExp;
  /** Names that count only inside a stream, where there is no status. */
  streamLabels?: RegExp;
  /** For errors that differ from other 400s only in their message. */
  wording?: RegExp;
  retryable?: true;
  billed?: true;
}

const BAD_REQUEST: Kind = {
  code: "bad-request",
  says: () => "refused the request. Check the node's settings against what the model supports.",
  statuses: [501],
  streamLabels: /^invalid_|^image_|_policy$/,
};

const SERVER_ERROR: Kind = {
  code: "server-error",
  says: () => "failed on its side. Try again later.",
  statuses: [408, 409],
  retryable: true,
};

/** The first that matches applies, so a spent quota is seen before its status 429 is. */
const KINDS: readonly Kind[] = [
  {
    code: "quota-spent",
    says: () => "has no quota left for this account. Add credit or raise its spend limit.",
    statuses: [402],
    labels: /^insufficient_quota$|^billing_|spend_limit_reached$/,
    wording: /credit balance|usage limits?|spend limit/i,
  },
  {
    code: "context-too-long",
    says: () =>
      "cannot fit the request in the model's context. Lower max_input_chars, keep_last or max_tokens.",
    labels: /^context_length_exceeded$|^exceed_context_size_error$/,
    wording: /prompt is too long|maximum context length/i,
  },
  {
    code: "bad-tool-call",
    says: () => "could not read the model's tool call. Give the node a retry, or use another model.",
    labels: /^tool_use_failed$/,
    billed: true,
  },
  {
    code: "auth-failed",
    says: ({ keySetting }) => `did not accept the credentials for this request. Check ${keySetting}.`,
    statuses: [401, 403],
    streamLabels: /^(authentication|permission)_error$/,
  },
  {
    code: "model-not-found",
    says: ({ place }) => `has no such model or path at ${place}. Check the model's name and the base URL.`,
    statuses: [404],
  },
  {
    code: "redirected",
    says: ({ place }) =>
      `answered at ${place} with a redirect, which was not followed. If you trust where it leads, make that the base URL.`,
    statuses: [301, 302, 303, 307, 308],
  },
  {
    code: "rate-limited",
    says: () => "is limiting the rate of requests. Wait, or lower max_parallel.",
    statuses: [429],
    streamLabels: /^rate_limit/,
    retryable: true,
  },
  {
    code: "overloaded",
    says: () => "is overloaded. Try again later, or give the node fallback_models.",
    statuses: [503, 529],
    streamLabels: /overloaded/,
    retryable: true,
  },
  BAD_REQUEST,
  SERVER_ERROR,
];

function kindOf({ status, labels, message }: Failure): Kind {
  const labelled = (pattern: RegExp | undefined): boolean => labels.some((label) => pattern?.test(label));
  const matches = (kind: Kind): boolean | undefined =>
    labelled(kind.labels) ||
    (status === undefined ? labelled(kind.streamLabels) : kind.statuses?.includes(status)) ||
    (status === 400 && kind.wording?.test(message));
  return KINDS.find(matches) ?? (status !== undefined && status < 500 ? BAD_REQUEST : SERVER_ERROR);
}

function refusal(failure: Failure, endpoint: Endpoint): ProviderError {
  const kind = kindOf(failure);
  // A 401's message is left out: it often quotes the key half masked, which redaction would not find.
  const words = failure.status === 401 ? "" : quote(failure.message, endpoint.secrets);
  const said = [failure.status && `HTTP ${failure.status}`, words].filter(Boolean).join(": ");
  const retryable = kind.retryable === true && failure.headers?.get("x-should-retry") !== "false";
  return new ProviderError(kind.code, `${endpoint.name} ${kind.says(endpoint)}${said && ` (${said})`}`, {
    retryable,
    retryAfterMs: retryable ? retryAfterMs(failure.headers) : undefined,
    unbilled: !kind.billed,
  });
}

/** Explains an error that was thrown before a response began. */
export function requestError(thrown: unknown, endpoint: Endpoint): ProviderError {
  if (thrown instanceof ProviderError) return thrown;
  const failure = failureOf(thrown);
  if (failure) return refusal(failure, endpoint);
  const { name, place, secrets } = endpoint;
  if (!isConnectionFailure(thrown)) {
    const message = `The request to ${name} could not be sent: ${quote(messageOf(thrown), secrets)}`;
    return new ProviderError("request-not-sent", message, { unbilled: true });
  }
  return new ProviderError(
    "connection-failed",
    `Could not reach ${name} at ${place} (${networkCode(thrown) ?? "no answer"}). Check the address, and that the server is running.`,
    { retryable: true },
  );
}

/**
 * Explains an error that was thrown while reading a response. Once the model has written something, the call counts as
 * billed.
 */
export function responseError(thrown: unknown, endpoint: Endpoint, outputBegan: boolean): ProviderError {
  const failure = failureOf(thrown);
  if (failure && (!outputBegan || kindOf(failure).billed)) return refusal(failure, endpoint);
  return streamCut(endpoint, failure?.message ?? networkCode(thrown) ?? messageOf(thrown));
}

export function streamCut({ name, secrets }: Endpoint, why: string): ProviderError {
  const message = `The answer from ${name} was cut off (${quote(why, secrets)}). Give the node a retry to ask again.`;
  return new ProviderError("stream-cut", message);
}
