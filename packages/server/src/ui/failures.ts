import { GraphError, messageOf } from "@graph/spec/errors";
import { failureOf } from "../http/errors.ts";

/** Their messages are about the client's own request, or in Graph's own words. */
const FOR_END_USER = new Set([
  "body-too-large",
  "closed",
  "id-taken",
  "invalid-answer",
  "invalid-input",
  "invalid-request",
  "not-found",
  "thread-busy",
  "too-many-runs",
  "unknown-wait",
  "wrong-method",
]);

/** Any other error may name files, variables or a database, so it goes to whoever runs the server. */
export function forEndUser(error: unknown, warn: (message: string) => void): GraphError {
  if (GraphError.is(error) && FOR_END_USER.has(error.code)) return error;
  warn(`A chat could not be answered: ${messageOf(error)}`);
  const { status, body } = failureOf(error);
  const code = status === 503 ? body.code : "internal-error";
  return new GraphError(
    code,
    "The chat cannot be answered now. Whoever runs this server can read why in its log.",
  );
}
