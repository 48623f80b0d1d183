import type { JournalEvent } from "@graph/runtime";
import type { ErrorInfo } from "@graph/spec/errors";

/** What a failure is due to. With `unclear`, the provider failed, and a bad input could have made it do so. */
export type Cause = "input" | "outage" | "unclear";

/** The agent cannot work as it is set up, or the provider takes no requests for now. */
const OUTAGE = new Set([
  "bad-base-url",
  "invalid-config",
  "invalid-plugin",
  "invalid-provider",
  "missing-env",
  "missing-key",
  "missing-login",
  "missing-model",
  "overloaded",
  "quota-spent",
  "rate-limited",
  "server-failed",
  "unknown-provider",
]);

const UNREACHABLE = new Set(["auth-failed", "connection-failed", "model-not-found"]);

/** The provider is up, and has judged this request. */
const JUDGED = new Set([
  "answer-cut",
  "bad-request",
  "bad-tool-call",
  "context-too-long",
  "model-refused",
  "too-large",
  "unsupported-attachment",
]);

export interface ModelCall {
  node: string;
  model: string;
}

/** The call of a model that a run failed in, if it did. */
export function failedCall(events: readonly JournalEvent[], error: ErrorInfo): ModelCall | undefined {
  const last = events.findLast(
    (event) =>
      (event.event === "model_call" || event.event === "model_reply" || event.event === "model_error") &&
      (error.node === undefined || event.node === error.node || event.node.startsWith(`${error.node}/`)),
  );
  // A node's timeout may come while the call hangs, or while it waits to be sent again.
  const isLate = error.code === "timeout";
  if (last?.event === "model_error" && (isLate || last.error.code === error.code)) return last;
  return last?.event === "model_call" && isLate ? last : undefined;
}

export function causeOf({ code }: ErrorInfo, call: ModelCall | undefined): Cause {
  if (OUTAGE.has(code)) return "outage";
  // A tool's embeddings are in no journal, so there is no model to probe.
  if (!call && UNREACHABLE.has(code)) return "outage";
  return call && !JUDGED.has(code) ? "unclear" : "input";
}
