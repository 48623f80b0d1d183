import { type EmbedResult, ProviderError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Endpoint } from "./endpoint.ts";
import { kindOf } from "./error-kinds.ts";
import { type Failure, failureOf } from "./failure.ts";
import { isConnectionFailure, networkCode, networkReason, neverConnected } from "./network.ts";
import { quote, quoteAboutKey } from "./quote.ts";
import { retryAfterMs } from "./retry-after.ts";

/** The model and its address, as every error names them. */
export function subjectOf({ name, model, place }: Endpoint): string {
  return `${name}/${model} at ${place}`;
}

function refusal(failure: Failure, endpoint: Endpoint, outputBegan = false): ProviderError {
  const kind = kindOf(failure);
  const words = (kind.code === "auth-failed" ? quoteAboutKey : quote)(failure.message, endpoint.secrets);
  const said = [failure.status && `HTTP ${failure.status}`, words].filter(Boolean).join(": ");
  const message = `${subjectOf(endpoint)} ${kind.says(endpoint, failure)}${said && ` (${said})`}`;
  const retryable = kind.retryable === true && failure.headers?.get("x-should-retry") !== "false";
  return new ProviderError(kind.code, message, {
    retryable,
    retryAfterMs: retryable ? retryAfterMs(failure) : undefined,
    // A server that fails inside a stream had begun the work.
    unbilled: !kind.billed && !outputBegan && !(kind.code === "server-error" && !failure.headers),
  });
}

/** Explains an error that was thrown before a response began. */
export function requestError(thrown: unknown, endpoint: Endpoint): ProviderError {
  if (thrown instanceof ProviderError) return thrown;
  const failure = failureOf(thrown);
  if (failure) return refusal(failure, endpoint);
  const subject = subjectOf(endpoint);
  if (!isConnectionFailure(thrown)) {
    const message = `The request to ${subject} could not be sent: ${quote(messageOf(thrown), endpoint.secrets)}`;
    return new ProviderError("request-not-sent", message, { unbilled: true });
  }
  const why = quote(networkReason(thrown), endpoint.secrets);
  const unbilled = neverConnected(thrown);
  const message = unbilled
    ? `Could not reach ${subject} (${why}). Check the address, and that the server is running.`
    : `The connection to ${subject} was lost before an answer came (${why}). The request may have been billed.`;
  return new ProviderError("connection-failed", message, { retryable: true, unbilled });
}

/**
 * Explains an error that was thrown while reading a response. Once the model has written something, the call counts as
 * billed, and only the node's `retry` sends it again.
 */
export function responseError(thrown: unknown, endpoint: Endpoint, outputBegan: boolean): ProviderError {
  const failure = failureOf(thrown);
  if (!failure) {
    const code = networkCode(thrown);
    return streamCut(endpoint, code ?? messageOf(thrown), code !== undefined && !outputBegan);
  }
  if (outputBegan && !["context-too-long", "bad-tool-call"].includes(kindOf(failure).code))
    return streamCut(endpoint, failure.message);
  return refusal(failure, endpoint, outputBegan);
}

export function streamCut(endpoint: Endpoint, why: string, retryable = false): ProviderError {
  const message = `The answer from ${subjectOf(endpoint)} was cut off (${quote(why, endpoint.secrets)}). Give the node a retry to ask again.`;
  return new ProviderError("stream-cut", message, { retryable, unbilled: false });
}

export function notAReply(endpoint: Endpoint, body: string): ProviderError {
  const message = `${subjectOf(endpoint)} answered with something that is not a model's reply. Check the base URL. (${quote(body, endpoint.secrets)})`;
  return new ProviderError("bad-response", message);
}

/** For a request that was sent in batches, of which the earlier ones were paid for and need not be sent again. */
export function asBilled(error: ProviderError, embedded: EmbedResult): ProviderError {
  const { code, message, retryable, retryAfterMs } = error;
  const billed = new ProviderError(code, message, { retryable, retryAfterMs, unbilled: false });
  // Not enumerable, or a log of the error would hold every vector.
  return Object.defineProperty(billed, "embedded", { value: embedded });
}

/** The vendor's reason for refusing a request as malformed, or undefined for any other error. */
export function complaintOf(thrown: unknown): string | undefined {
  const failure = failureOf(thrown);
  return failure && kindOf(failure).code === "bad-request" ? failure.message : undefined;
}
