import { ReportedError } from "../common/failure.ts";

interface ApiCallError extends Error {
  statusCode?: number;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
}

/** Gives the AI SDK's errors the shape of the vendors' own SDKs, so that they get the same codes and advice. */
export function asVendorError(thrown: unknown): unknown {
  if (!(thrown instanceof Error)) return new ReportedError(thrown);
  if (thrown.name !== "AI_APICallError") return thrown;
  const { message, cause, statusCode: status, responseHeaders, responseBody } = thrown as ApiCallError;
  // With a status of success, it is the reading of the body that failed.
  if (status !== undefined && status < 300) return thrown;
  const said = status !== undefined && {
    headers: new Headers(responseHeaders),
    error: responseBody || message,
  };
  return Object.assign(new Error(message, { cause }), { status, ...said });
}
