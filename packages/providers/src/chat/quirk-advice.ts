import { ProviderError } from "@graph/runtime";
import type { Endpoint } from "../common/endpoint.ts";
import { complaintOf, requestError } from "../common/errors.ts";

/** Refusals that no key of a node can mend, and the quirk that does. */
const MENDS: readonly [complaint: RegExp, quirk: string][] = [
  [/stream_options|include_usage/, "stream_options: false"],
  [/use .?max_completion_tokens/i, "max_tokens_field: max_completion_tokens"],
  [/chat_template_kwargs/, "thinking_field: reasoning_effort"],
  [/roles must alternate|unexpected role/i, "strict_turns: true"],
  [/with a length of 9/, "call_ids: nine"],
  [/missing a thought_signature/, "thought_signatures: true"],
  [/reasoning_content.*must be passed back/, "return_reasoning: always"],
  [/function_declarations.*parameters/, "tool_schemas: openapi"],
];

/** A refusal with the quirk that mends it, or else what was thrown. */
export function withQuirkAdvice(thrown: unknown, endpoint: Endpoint): unknown {
  const complaint = complaintOf(thrown) ?? "";
  const mend = MENDS.find(([words]) => words.test(complaint));
  if (!mend) return thrown;
  const { code, message } = requestError(thrown, endpoint);
  const advice = `Give the model an entry under "models" with quirks: { ${mend[1]} }.`;
  return new ProviderError(code, `${message} ${advice}`, { unbilled: true });
}
