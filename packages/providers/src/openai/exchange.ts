import { type MediaUsage, ProviderError } from "@graph/runtime";
import { isObject, type Json, type JsonObject } from "@graph/spec/json";
import type OpenAI from "openai";
import type { Endpoint } from "../common/endpoint.ts";
import { notAReply, requestError, responseError, subjectOf } from "../common/errors.ts";
import { parsedOrText, ReportedError } from "../common/failure.ts";
import { followSignal } from "../common/signal.ts";

// What the requests for audio, pictures and video have in common.

export interface MediaServer {
  client: OpenAI;
  endpoint: Endpoint;
}

export interface Answer {
  bytes: Uint8Array;
  /** Without its parameters. Empty if the server named none. */
  contentType: string;
}

/** Sends one request, and reads all of its answer. */
export async function exchange(
  { endpoint }: MediaServer,
  signal: AbortSignal,
  send: (options: { signal: AbortSignal }) => { asResponse(): Promise<Response> },
): Promise<Answer> {
  const request = followSignal(signal);
  let response: Response | undefined;
  try {
    response = await send({ signal: request.signal }).asResponse();
    const [contentType = ""] = (response.headers.get("content-type") ?? "").toLowerCase().split(";");
    return { bytes: new Uint8Array(await response.arrayBuffer()), contentType: contentType.trim() };
  } catch (thrown) {
    signal.throwIfAborted();
    throw response
      ? responseError(thrown, endpoint, true)
      : explained(requestError(thrown, endpoint), endpoint);
  } finally {
    request.release();
  }
}

/** The usual advice on a request that is too long names keys which only chat has. */
function explained(error: ProviderError, endpoint: Endpoint): ProviderError {
  if (error.code !== "context-too-long") return error;
  const said = / \(HTTP .*$/s.exec(error.message)?.[0] ?? "";
  return tooLarge(endpoint, `takes no request so large. Send it in parts.${said}`);
}

export const tooLarge = (endpoint: Endpoint, says: string): ProviderError =>
  new ProviderError("too-large", `${subjectOf(endpoint)} ${says}`, { unbilled: true });

/** Whether OpenAI's own limits are sure to apply. */
export const isAtOpenAi = ({ baseUrl }: Endpoint): boolean =>
  baseUrl === undefined || /(^|\.)api\.openai\.com$/.test(new URL(baseUrl).hostname);

export const textOf = ({ bytes }: Answer): string => new TextDecoder().decode(bytes);

export function objectOf(answer: Answer, endpoint: Endpoint): JsonObject {
  const value = parsedOrText(textOf(answer));
  if (isObject(value)) return value;
  throw unexpected(answer, endpoint);
}

/** For an answer with a good status and without what was asked for. Some servers report errors in that way. */
export function unexpected(answer: Answer, endpoint: Endpoint): ProviderError {
  const text = textOf({ ...answer, bytes: answer.bytes.subarray(0, 10_000) });
  const value = parsedOrText(text);
  if (!isObject(value) || !value.error) return notAReply(endpoint, text);
  const error = responseError(new ReportedError(value), endpoint, false);
  return error.unbilled ? error : new ProviderError(error.code, error.message);
}

/** A body of the node's settings over the model's `options`. One call gives one whole file, whatever those say. */
export function bodyOf<Body>(options: JsonObject | undefined, settings: object): Body {
  const { n: _count, stream: _stream, stream_format: _format, ...rest } = options ?? {};
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return { ...rest, ...Object.fromEntries(given) } as Body;
}

export const numberIn = (value: Json | undefined): number | undefined =>
  typeof value === "number" ? value : undefined;

export function usageIn({ usage }: JsonObject): MediaUsage {
  if (!isObject(usage)) return {};
  const details = isObject(usage.input_token_details) ? usage.input_token_details : {};
  return {
    seconds: numberIn(usage.seconds),
    inputTokens: numberIn(usage.input_tokens),
    audioTokens: numberIn(details.audio_tokens),
    outputTokens: numberIn(usage.output_tokens),
  };
}
