import type { ErrorInfo } from "@graph/spec/errors";

// A failure's message may quote what a gate was about to block: a checker's stderr, a judge's refusal, a value
// that did not fit. So a caller who is owed only the answer gets a message only if its code says who wrote it.

/** Their messages are made of Graph's words, and the graph's names and limits. */
const OWN_WORDS = new Set([
  "budget-exceeded",
  "connection-failed",
  "max-items",
  "max-turns",
  "max-visits",
  "missing-env",
  "missing-input",
  "missing-key",
  "missing-model",
  "no-choice",
  "stuck-join",
  "thread-moved",
  "unknown-provider",
  "unpriced-model",
  "unsupported-attachment",
]);

/** In place of messages that may quote a vendor, a program or a tool. */
const SUMMARIES = new Map([
  ["answer-cut", "The model's answer was cut off at max_tokens."],
  ["auth-failed", "The model's provider did not accept the server's credentials."],
  ["context-too-long", "The request does not fit in the model's context."],
  ["missing-login", "The server is not logged in to a service that this graph uses."],
  ["too-few-ok", "Too few of the items or branches succeeded."],
  ["model-not-found", "The model's provider has no such model."],
  ["model-refused", "The model refused to answer."],
  ["model-silent", "The model gave no output for ten minutes."],
  ["overloaded", "The model's provider is overloaded. Try again later."],
  ["quota-spent", "The server has no quota left with the model's provider."],
  ["rate-limited", "The model's provider is limiting the rate of requests. Try again later."],
  ["timeout", "It did not finish in time."],
]);

/** A node's own timeout. That of a tool may name its arguments. */
const NODE_TIMEOUT = /^(Nobody answered|It did not finish) within its timeout of [\d.]+ s\.$/;

function isForCaller({ code, message, node }: ErrorInfo): boolean {
  if (code === "graph-failed") return true;
  if (code === "timeout") return NODE_TIMEOUT.test(message);
  // At a node, the input is what the graph passed on, and not what the caller sent.
  if (code === "invalid-input") return node === undefined;
  // Further lines are quotations, such as what each of several models said before the last one failed.
  return OWN_WORDS.has(code) && !message.includes("\n");
}

const ELSEWHERE = "Whoever runs this server can read why in the run.";

/** As much of an error's message as a caller may read. */
export function reasonForCaller(error: ErrorInfo): string {
  if (isForCaller(error)) return error.message;
  const summary = SUMMARIES.get(error.code);
  return summary ? `${summary} ${ELSEWHERE}` : ELSEWHERE;
}

/** Why a run failed, for the caller of a chat or an MCP tool. */
export function explainToCaller(run: string, error: ErrorInfo): string {
  const { code, node } = error;
  const reason = reasonForCaller(error);
  return `Run ${run} failed${node ? ` at "${node}"` : ""} (${code})${reason === ELSEWHERE ? "." : ":"} ${reason}`;
}
