import type { Refusal } from "@graph/http";
import { GraphError, messageOf } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";

/** Any other code of ours is a mistake in the request: 400. */
const CODES: Record<number, string[]> = {
  401: ["unauthorized"],
  403: ["forbidden", "code-not-allowed"],
  404: [
    "not-found",
    "unknown-run",
    "unknown-thread",
    "unknown-message",
    "unknown-graph",
    "unknown-evaluation",
    "unknown-media",
    "model_not_found",
  ],
  405: ["wrong-method"],
  409: [
    "file-changed",
    "not-a-graph",
    "id-taken",
    "run-exists",
    "run-busy",
    "run-changed",
    "run-paused",
    "run-ended",
    "too-many-signals",
    "run-cancelled",
    "thread-busy",
    "thread-moved",
    "missing-env",
    "missing-folder",
    "replay-diverged",
    "already-answered",
    "wait-closed",
    "lease-lost",
  ],
  413: ["body-too-large"],
  416: ["invalid-range"],
  422: ["invalid-request"],
  429: ["too-many-runs", "queue-full", "too-many-uploads"],
  500: [
    "internal-error",
    "run-failed",
    "no-active-graph",
    "unwritable-file",
    "corrupt-journal",
    "newer-version",
  ],
  503: ["not-wiped", "closed", "hook-unavailable"],
};

const STATUSES = new Map(
  Object.entries(CODES).flatMap(([status, codes]) => codes.map((code) => [code, Number(status)] as const)),
);

/** An error whose response has more than a code and a message. */
export class HttpError extends GraphError {
  readonly fields: object;
  readonly headers: Record<string, string>;

  constructor(code: string, message: string, fields: object = {}, headers: Record<string, string> = {}) {
    super(code, message);
    this.fields = fields;
    this.headers = headers;
  }
}

export function refuse(refusal: Refusal | undefined): void {
  if (!refusal) return;
  throw new HttpError(
    refusal.status === 401 ? "unauthorized" : "forbidden",
    refusal.message,
    {},
    refusal.headers,
  );
}

export interface Failure {
  status: number;
  body: { detail: string; code: string } & JsonObject;
  headers: Record<string, string>;
}

export function failureOf(error: unknown): Failure {
  const code = error instanceof GraphError ? error.code : "internal-error";
  const status = STATUSES.get(code) ?? (code.startsWith("store-") ? 503 : 400);
  const { fields = {}, headers = {} } = error instanceof HttpError ? error : {};
  const retry: Failure["headers"] = status === 429 || status === 503 ? { "Retry-After": "1" } : {};
  return { status, body: { detail: messageOf(error), code, ...fields }, headers: { ...retry, ...headers } };
}

/** OpenAI's clients read `error`. They send a request again after a 409 or a 500, which would start a second run. */
export function asOpenai({ status, body, headers }: Failure): Failure {
  const type = status >= 500 ? "server_error" : "invalid_request_error";
  return {
    status,
    body: { ...body, error: { message: body.detail, type, param: null, code: body.code } },
    headers: "Retry-After" in headers ? headers : { ...headers, "X-Should-Retry": "false" },
  };
}
