import { GraphError, messageOf } from "@graph/spec/errors";
import { failureOf } from "../http/errors.ts";

/** Their messages are about the tenant's own request, runs and limits. */
const FOR_TENANT = new Set([
  "already-answered",
  "ambiguous-answer",
  "body-too-large",
  "budget-exceeded",
  "closed",
  "forbidden",
  "id-taken",
  "invalid-answer",
  "invalid-call",
  "invalid-input",
  "invalid-range",
  "invalid-request",
  "invalid-signal",
  "model_not_found",
  "not-found",
  "queue-full",
  "run-busy",
  "run-cancelled",
  "run-changed",
  "run-ended",
  "run-exists",
  "run-failed",
  "run-paused",
  "thread-busy",
  "thread-moved",
  "too-large",
  "too-many-signals",
  "too-many-uploads",
  "unauthorized",
  "unknown-graph",
  "unknown-media",
  "unknown-message",
  "unknown-node",
  "unknown-run",
  "unknown-signal",
  "unknown-thread",
  "unknown-wait",
  "unsupported-attachment",
  "wait-closed",
]);

/** Any other error may quote a file or name a path, a variable or a database, so it goes to whoever runs the server. */
export function forTenant(error: unknown, warn?: (message: string) => void): GraphError {
  if (GraphError.is(error) && FOR_TENANT.has(error.code)) return error;
  const { status, body } = failureOf(error);
  // The process's limit would tell how many runs the others have.
  if (body.code === "too-many-runs")
    return new GraphError(
      body.code,
      "Too many runs are in progress. Try again soon, or cancel one of yours.",
    );
  // A chat has logged its own already.
  if (body.code !== "internal-error" || !GraphError.is(error))
    warn?.(`A tenant's request failed: ${messageOf(error)}`);
  return new GraphError(
    status === 503 ? body.code : "internal-error",
    "The request cannot be answered now. Whoever runs this server can read why in its log.",
  );
}
