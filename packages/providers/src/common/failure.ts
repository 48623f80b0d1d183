import { messageOf } from "@graph/spec/errors";
import { isObject, type Json, type JsonObject, toText } from "@graph/spec/json";

/** What a vendor said went wrong, in an HTTP error or inside a stream. */
export interface Failure {
  status: number | undefined;
  headers: Headers | undefined;
  /** The vendor's own names for the error: its type and codes. */
  labels: string[];
  message: string;
}

/** Both SDKs throw errors of this shape. Reading the shape keeps them from being imported here. */
interface SdkError {
  status?: number;
  headers?: Headers;
  error?: Json;
  cause?: unknown;
}

/** An error event that the SDK passed on as an ordinary one. */
export class ReportedError extends Error implements SdkError {
  readonly error: Json;

  constructor(error: unknown) {
    super("The stream reported an error.");
    this.error = error as Json;
  }
}

/** Undefined if the vendor said nothing: the request was not sent, or the connection broke. */
export function failureOf(thrown: unknown): Failure | undefined {
  const { status, headers, error } = (thrown ?? {}) as SdkError;
  if (status === undefined && error === undefined) return undefined;
  const outer: JsonObject = isObject(error) ? error : { message: error ?? messageOf(thrown) };
  const body = isObject(outer.error) ? outer.error : outer;
  const labels = [body.code, body.type, isObject(body.details) ? body.details.error_code : undefined];
  return {
    // llama.cpp and vLLM put the status of a failed stream in `code`.
    status: status ?? (typeof body.code === "number" ? body.code : undefined),
    headers,
    labels: labels.filter((label) => typeof label === "string"),
    message: toText(body.message ?? body.detail ?? body),
  };
}

/** The SDKs report a failed connection as an API error that has no response. */
export function isConnectionFailure(thrown: unknown): boolean {
  return thrown instanceof Error && "status" in thrown && thrown.status === undefined;
}

/** The system's name for a network error, such as ECONNREFUSED, from the chain of causes. */
export function networkCode(thrown: unknown): string | undefined {
  if (!(thrown instanceof Object)) return undefined;
  const { code, cause } = thrown as { code?: unknown; cause?: unknown };
  return typeof code === "string" ? code : networkCode(cause);
}

export function retryAfterMs(headers: Headers | undefined): number | undefined {
  const exact = Number.parseFloat(headers?.get("retry-after-ms") ?? "");
  const after = headers?.get("retry-after") ?? "";
  const coarse = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  const wait = [exact, coarse].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

const KEY_SHAPES = /\b(?:sk-|gsk_|Bearer )[\w*.~+/=-]{8,}/g;
const SHORTEST_SECRET = 4;
const LONGEST_QUOTE = 600;

/** A vendor's text, made fit for an error message: one line, bounded, and free of keys. */
export function quote(text: string, secrets: readonly string[]): string {
  const line = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text)
    .replace(KEY_SHAPES, "[hidden]")
    .replace(/\s+/g, " ")
    .trim();
  return line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE)}…` : line;
}
